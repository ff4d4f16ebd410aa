# The libraries that Plateau links. tools/packages.txt names the Debian packages that provide them.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(plateau_build_libraries part folder)
  set(flags "-DCMAKE_C_COMPILER_LAUNCHER=${CCACHE_PROGRAM}" "-DCMAKE_CXX_COMPILER_LAUNCHER=${CCACHE_PROGRAM}")
  list(FILTER flags EXCLUDE REGEX NOTFOUND)
  if(CMAKE_CROSSCOMPILING)
    list(APPEND flags --toolchain=${PROJECT_SOURCE_DIR}/cmake/arm64.cmake -DARM64_ROOT=${ARM64_ROOT})
  endif()
  execute_process(
    COMMAND env CCACHE_BASEDIR=${folder} ${PROJECT_SOURCE_DIR}/tools/build-static-libraries ${part} ${folder} ${flags}
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(PLATEAU_STATIC)
  set(static_libraries ${PROJECT_BINARY_DIR}/static-libraries)
  plateau_build_libraries(core ${static_libraries})
endif()

# Sets `result` to the file of each library, which is an archive if PLATEAU_STATIC.
function(plateau_find_libraries result)
  list(REMOVE_DUPLICATES ARGN)
  foreach(name ${ARGN})
    if(PLATEAU_STATIC)
      set(name lib${name}.a)
    endif()
    set(file ${static_libraries}/${name})
    if(NOT EXISTS ${file})
      unset(file)
      find_library(file ${name} NO_CACHE REQUIRED)
    endif()
    list(APPEND files ${file})
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

pkg_check_modules(CORE_LIBRARIES REQUIRED IMPORTED_TARGET fmt libhwy re2 libutf8proc zlib snappy libjpeg libpng)
plateau_find_libraries(files fmt hwy re2 utf8proc snappy jpeg png16 gif farmhash z)
set_property(TARGET PkgConfig::CORE_LIBRARIES PROPERTY INTERFACE_LINK_LIBRARIES ${files})

add_library(plateau_dependencies INTERFACE)
target_link_libraries(plateau_dependencies INTERFACE PkgConfig::CORE_LIBRARIES Threads::Threads)
