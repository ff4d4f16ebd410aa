# server/packages.txt names the Debian packages that provide these. Only Boost's headers are used.
find_package(Boost 1.81 REQUIRED CONFIG)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(plateau_server ${sources})
set_target_properties(plateau_server PROPERTIES OUTPUT_NAME plateau-serve)
target_compile_definitions(plateau_server PRIVATE PLATEAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(plateau_server PRIVATE plateau_io plateau_core Boost::headers PkgConfig::GRPC)
# `plateau serve` starts it, so it is never left stale beside a newer command line.
add_dependencies(plateau_cli plateau_server)
if(NOT PLATEAU_SANITIZE)
  # Optimising CLI11 takes long and gains nothing.
  set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)
endif()
