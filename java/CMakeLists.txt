# The native half of the jars. None of it is built by default: `make java` asks for plateau_jni_resources.
find_program(JAVAC_PROGRAM javac HINTS $ENV{JAVA_HOME}/bin)
if(NOT JAVAC_PROGRAM)
  return()
endif()
file(REAL_PATH ${JAVAC_PROGRAM} javac)
cmake_path(SET jni_headers NORMALIZE ${javac}/../../include)
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)

add_library(plateau_jni_headers INTERFACE)
target_include_directories(plateau_jni_headers SYSTEM INTERFACE ${jni_headers} ${jni_headers}/linux)

plateau_sources(sources plateau_jni OFF jni/*.cc)
plateau_shared_library(plateau_jni ${CMAKE_CURRENT_SOURCE_DIR}/jni/exports.map ${sources})
target_sources(plateau_jni PRIVATE $<FILTER:$<TARGET_OBJECTS:plateau_api>,INCLUDE,/compat/impl/>)
target_compile_definitions(plateau_jni PRIVATE PLATEAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(plateau_jni PRIVATE plateau_core plateau_jni_headers)
target_link_options(plateau_jni PRIVATE -Wl,--no-undefined)

# A library with no code, which only depends on plateau_jni. NativeLibrary.java says what it is for.
file(CONFIGURE OUTPUT alias.cc CONTENT "")
add_library(plateau_jni_alias MODULE ${CMAKE_CURRENT_BINARY_DIR}/alias.cc)
target_link_options(plateau_jni_alias PRIVATE -nostdlib)

add_subdirectory(glue)

set(platform linux-${CMAKE_SYSTEM_PROCESSOR})
set(build_id resources/dev/plateau/${platform}/build-id)
add_custom_command(OUTPUT ${build_id}
  COMMAND env STRIP=${CMAKE_STRIP} ${CMAKE_CURRENT_SOURCE_DIR}/bundle-libraries
          $<TARGET_FILE:plateau_jni> $<TARGET_FILE:plateau_jni_alias> ${library_notices} resources ${platform}
  COMMAND env STRIP=${CMAKE_STRIP} ${CMAKE_CURRENT_SOURCE_DIR}/bundle-glue
          $<TARGET_FILE:plateau_glue> $<TARGET_FILE:plateau_glue_hook> ${build_id} ${library_notices} glue-resources ${platform}
  DEPENDS plateau_jni plateau_jni_alias plateau_glue plateau_glue_hook bundle-libraries bundle-glue)
add_custom_target(plateau_jni_resources DEPENDS ${build_id})
