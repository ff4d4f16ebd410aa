find_package(GTest REQUIRED)

plateau_objects(plateau_test_support support/*.cc)
target_link_libraries(plateau_test_support PUBLIC GTest::gmock)

function(plateau_register_test name)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT PLATEAU_SANITIZE)
    target_compile_options(${name}_test PRIVATE -O0)
  endif()
  # Tests name their data from the root of the checkout.
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PLATEAU_BUILD_DIR=${PROJECT_BINARY_DIR} TIMEOUT 1800)
endfunction()

# One program for each folder of tests, so that a change relinks little and a crash hides little.
function(plateau_test folder)
  plateau_sources(sources ${folder}_test ON ${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE plateau_core plateau_test_support GTest::gmock_main ${ARGN})
  plateau_register_test(${folder})
endfunction()

plateau_test(base)
plateau_test(simd)
plateau_test(memory)
plateau_test(format)

plateau_test(ops)
plateau_test(oracle)

plateau_test(compile)
plateau_test(session)
plateau_test(data)
plateau_test(eager)

plateau_test(io plateau_files plateau_io)
add_subdirectory(fuzz)

find_package(simdjson REQUIRED)
plateau_test(cli plateau_commands plateau_files plateau_io simdjson::simdjson)
add_executable(consumer cli_fixtures/consumer.cc)
add_library(faulty_tensorflow MODULE cli_fixtures/faulty_library.cc)
target_include_directories(faulty_tensorflow PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(faulty_tensorflow PRIVATE plateau_compat ${CMAKE_DL_LIBS})
set_target_properties(consumer faulty_tensorflow PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(cli_test plateau_cli consumer faulty_tensorflow)

if(PLATEAU_BUILD_SERVER)
  pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
  plateau_test(server plateau_commands plateau_files plateau_io PkgConfig::GRPC ssl crypto)
  add_dependencies(server_test plateau_cli plateau_server)
endif()

if(NOT PLATEAU_SANITIZE)
  plateau_test(allocation)
endif()

# These two go through the shared libraries, as users do.
add_executable(api_test api/api_test.cc)
target_link_libraries(api_test PRIVATE plateau GTest::gmock_main)
plateau_register_test(api)
plateau_test(compat plateau_compat plateau)
add_test(NAME exports
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compat/exports_test $<TARGET_FILE:plateau> $<TARGET_FILE:plateau_compat>)

add_test(NAME headers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compat/headers_test $<TARGET_FILE:plateau_compat>)

if(NOT PLATEAU_SANITIZE)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compat/install_test ${PROJECT_BINARY_DIR}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

if(PLATEAU_STATIC)
  add_test(NAME hosts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hosts/hosts_test $<TARGET_FILE:plateau>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # For clang-tidy.
  add_library(host OBJECT EXCLUDE_FROM_ALL hosts/host.cc)
  target_link_libraries(host PRIVATE plateau)
  set(shipped plateau plateau_compat plateau_compat_cc plateau_cli plateau_peer)
  if(PLATEAU_BUILD_SERVER)
    list(APPEND shipped plateau_server)
  endif()
  list(TRANSFORM shipped REPLACE ".+" "$<TARGET_FILE:\\0>")
  add_test(NAME self_contained COMMAND ${PROJECT_SOURCE_DIR}/packaging/check-needs any ${shipped})
endif()

add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/layers_test)

add_executable(cpp_example_test ${PROJECT_SOURCE_DIR}/examples/cpp/predict.cc)
target_link_libraries(cpp_example_test PRIVATE plateau)
plateau_register_test(cpp_example)
set_tests_properties(cpp_example PROPERTIES PASS_REGULAR_EXPRESSION "^click 0.762\nclick 0.460\n$")
