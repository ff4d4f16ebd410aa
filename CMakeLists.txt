cmake_minimum_required(VERSION 3.25)
project(Plateau VERSION 0.1.0 LANGUAGES CXX)

option(PLATEAU_BUILD_TESTS "Build the tests" ON)
option(PLATEAU_BUILD_SERVER "Build the program behind `plateau serve`, which needs gRPC, protobuf and Boost" OFF)
option(PLATEAU_BUILD_PYTHON "Build the extension of the Python package, which needs the headers of Python and NumPy" OFF)
set(PLATEAU_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(PLATEAU_GLIBC_ROOT "" CACHE PATH "An older glibc to link against, as `make portable` fetches it")

# The archives come from apt. A sanitizer has to see the C++ runtime's calls.
include(CMakeDependentOption)
find_program(APT_PROGRAM apt-get)
cmake_dependent_option(PLATEAU_STATIC "Link every dependency statically" ON "APT_PROGRAM;NOT PLATEAU_SANITIZE" OFF)

set(CMAKE_INSTALL_DOCDIR share/doc/plateau)
include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/portable.cmake)
include(cmake/notices.cmake)
include(cmake/units.cmake)

# Object libraries, because a linker drops the members of an archive that nothing names, and op families are such.
function(plateau_objects name)
  plateau_sources(sources ${name} ${plateau_joins_sources} ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC plateau_dependencies)
endfunction()

plateau_objects(plateau_core
  src/base/*.cc src/simd/*.cc src/memory/*.cc src/tensor/*.cc src/format/*.cc src/graph/*.cc src/resource/*.cc
  src/ops/*.cc src/stablehlo/*.cc src/exec/*.cc src/compile/*.cc src/eager/*.cc src/session/*.cc)
# Lowering happens once for a plan, so its size counts for more than its speed.
file(GLOB lowering_sources src/stablehlo/*.cc)
set_source_files_properties(${lowering_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
# src/base/fork.cc says why.
set(wrap_static_guards -Wl,--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
target_link_options(plateau_core INTERFACE ${wrap_static_guards})

plateau_objects(plateau_api src/api/*.cc compat/impl/*.cc)

# A library that exports what `map` lists and nothing else. It is never unloaded, because its threads outlive callers.
function(plateau_shared_library name map)
  add_library(${name} SHARED ${ARGN})
  target_link_options(${name} PRIVATE -Wl,--version-script=${map} -Wl,-z,nodelete -Wl,-z,relro)
  set_property(TARGET ${name} PROPERTY LINK_DEPENDS ${map})
  plateau_self_contained(${name})
endfunction()

plateau_shared_library(plateau ${PROJECT_SOURCE_DIR}/src/api/exports.map)
plateau_share_runtime_with_callers(plateau)
target_link_libraries(plateau PRIVATE plateau_api plateau_core)
target_include_directories(plateau
  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(plateau INTERFACE cxx_std_20)
set_target_properties(plateau PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# What clang-tidy needs from the build.
add_custom_target(generated_headers)

foreach(part compat cli java)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

if(PLATEAU_BUILD_SERVER)
  add_subdirectory(server)
endif()

if(PLATEAU_BUILD_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/install.cmake)

if(PLATEAU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
