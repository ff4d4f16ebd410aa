# Links what users get so that it needs nothing of the host but glibc. All is compiled once, against this machine's
# headers: only the link differs. docs/architecture.md says why.

function(plateau_portable_sources name)
  add_library(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

plateau_portable_sources(plateau_old_glibc STATIC src/portable/old_glibc.cc)
plateau_portable_sources(plateau_library_start OBJECT src/portable/library_start.cc)
plateau_portable_sources(plateau_host_runtime OBJECT src/portable/host_runtime.cc)

# Gives a program or a shared library its own, hidden copy of the C++ runtime and of each dependency.
function(plateau_self_contained target)
  if(NOT PLATEAU_STATIC)
    return()
  endif()
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL EXECUTABLE)
    target_link_libraries(${target} PRIVATE plateau_library_start)
    target_link_options(${target} PRIVATE -Wl,--wrap=stderr -Wl,--no-undefined)
  endif()
  if(PLATEAU_GLIBC_ROOT)
    # The C++ runtime is linked last and needs these too, so none can wait to be asked for.
    target_link_libraries(${target} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,plateau_old_glibc>)
    target_link_options(${target} PRIVATE --sysroot=${PLATEAU_GLIBC_ROOT} -B${PLATEAU_GLIBC_ROOT}/usr/lib64
      -L${PLATEAU_GLIBC_ROOT}/usr/lib64 -pthread)
    target_link_libraries(${target} PRIVATE -ldl -lrt)
  endif()
endfunction()

# For a library whose callers are C++, which catch its errors and free its memory. src/portable/host_runtime.cc says how.
function(plateau_share_runtime_with_callers target)
  if(NOT PLATEAU_STATIC)
    return()
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  foreach(symbol __cxa_allocate_exception __cxa_throw)
    list(APPEND renames --redefine-sym ${symbol}=__wrap_${symbol})
    target_link_options(${target} PRIVATE -Wl,--wrap=${symbol})
  endforeach()
  foreach(symbol _Znwm _ZnwmRKSt9nothrow_t _ZdlPv _ZdlPvm)
    target_link_options(${target} PRIVATE -Wl,--wrap=${symbol})
  endforeach()
  set(folder ${PROJECT_BINARY_DIR}/renamed-runtime)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/libstdc++.a DEPENDS ${runtime}
    COMMAND ${CMAKE_OBJCOPY} ${renames} ${runtime} ${folder}/libstdc++.a)
  add_custom_target(plateau_renamed_runtime DEPENDS ${folder}/libstdc++.a)
  add_dependencies(${target} plateau_renamed_runtime)
  target_link_options(${target} BEFORE PRIVATE -L${folder})
  target_link_libraries(${target} PRIVATE plateau_host_runtime)
endfunction()
