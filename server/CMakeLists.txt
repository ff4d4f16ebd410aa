# server/packages.txt names the Debian packages that provide these. Only Boost's headers are used.
find_package(Boost 1.81 REQUIRED CONFIG)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
find_package(Protobuf REQUIRED)
plateau_find_libraries(protobuf_files protobuf z)
plateau_find_libraries(server_files ssl crypto)
if(APT_PROGRAM)
  set(prometheus ${PROJECT_BINARY_DIR}/static-prometheus)
  plateau_build_libraries(server ${prometheus})
  include_directories(SYSTEM ${prometheus}/include)
  list(APPEND server_files ${prometheus}/libprometheus-cpp-core.a)
else()
  pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
  list(APPEND server_files PkgConfig::PROMETHEUS)
endif()
if(PLATEAU_STATIC)
  list(REMOVE_ITEM GRPC_STATIC_LIBRARIES atomic dl rt)
  plateau_find_libraries(files ${GRPC_STATIC_LIBRARIES})
  list(JOIN files , files)
  set_property(TARGET PkgConfig::GRPC PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_GROUP:RESCAN,${files}>)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS proto/*.proto)
list(TRANSFORM protos REPLACE ".*/(.*)\\.proto" "${generated}/server/proto/\\1.pb.cc" OUTPUT_VARIABLE proto_sources)
list(TRANSFORM proto_sources REPLACE "cc$" "h" OUTPUT_VARIABLE proto_headers)
add_custom_command(OUTPUT ${proto_sources} ${proto_headers} DEPENDS ${protos}
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated} ${protos})
add_custom_target(plateau_proto_headers DEPENDS ${proto_headers})
add_dependencies(generated_headers plateau_proto_headers)
add_library(plateau_protos OBJECT ${proto_sources})
add_dependencies(plateau_protos plateau_proto_headers)
# As system headers, they are left out of warnings and of clang-tidy's findings.
target_include_directories(plateau_protos SYSTEM PUBLIC ${generated})
target_link_libraries(plateau_protos PUBLIC ${protobuf_files})
target_compile_options(plateau_protos PRIVATE -w)

plateau_sources(sources plateau_server ${plateau_joins_sources} *.cc)
add_executable(plateau_server ${sources})
set_target_properties(plateau_server PROPERTIES OUTPUT_NAME plateau-serve)
target_compile_definitions(plateau_server PRIVATE PLATEAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(plateau_server PRIVATE plateau_io plateau_core plateau_protos Boost::headers PkgConfig::GRPC
  ${server_files})
plateau_self_contained(plateau_server)
# Under this name it has TensorFlow Serving's defaults.
add_custom_command(TARGET plateau_server POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink plateau-serve ${PROJECT_BINARY_DIR}/bin/tensorflow_model_server)
# `plateau serve` starts it, so it is never left stale beside a newer command line.
add_dependencies(plateau_cli plateau_server)
if(NOT PLATEAU_SANITIZE)
  # Optimising these takes long and gains nothing.
  set_source_files_properties(flags.cc models/config.cc ${generated}/server/proto/config.pb.cc
    ${generated}/server/proto/signatures.pb.cc PROPERTIES COMPILE_OPTIONS -O0)
endif()
