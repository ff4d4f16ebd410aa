# The server's JSON mapping needs neither gRPC nor Boost.
set(server ${PROJECT_SOURCE_DIR}/server)
plateau_objects(plateau_fuzz_support message.cc mutator.cc parts.cc seeds.cc target.cc ../oracle/recording.cc
  ${server}/api/examples.cc ${server}/api/json_bodies.cc ${server}/api/short_body.cc)
# Every build compiles the driver, and so lints it. Only one for fuzzing can link it.
plateau_objects(plateau_fuzz_driver driver.cc)
file(GLOB targets CONFIGURE_DEPENDS targets/*.cc)

if(NOT PLATEAU_SANITIZE MATCHES fuzzer)
  target_compile_options(plateau_fuzz_support PRIVATE -O0)
  target_compile_options(plateau_fuzz_driver PRIVATE -O0)
  add_executable(fuzz_test replay_test.cc damage_test.cc ${targets})
  target_link_libraries(fuzz_test PRIVATE plateau_fuzz_support plateau_files plateau_io plateau_core plateau_test_support GTest::gmock_main)
  plateau_register_test(fuzz)
  return()
endif()

# The mutator's own branches must neither guide the fuzzer nor slow it.
set_source_files_properties(message.cc mutator.cc PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=fuzzer-no-link,undefined")

# libFuzzer scans every counter after each input, so a parser takes from an archive only what it calls.
add_library(plateau_fuzz_archive STATIC ../support/working_folder.cc)
target_link_libraries(plateau_fuzz_archive PUBLIC plateau_fuzz_support plateau_files plateau_io plateau_core)

add_custom_target(fuzzers)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_fuzzer ${source})
  target_link_libraries(${name}_fuzzer PRIVATE plateau_fuzz_driver plateau_fuzz_archive)
  if(name MATCHES "fast_tokenizer|graph|saved_model|server_json")
    target_link_libraries(${name}_fuzzer PRIVATE plateau_core)
  endif()
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
