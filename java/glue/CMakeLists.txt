# The native half of the plateau-tensorflow2 jars. Upstream's own glue needs TensorFlow's C++ symbols and a recent glibc,
# and has no build for arm64 before 1.0, so JavaCPP generates it again from upstream's classes.
add_custom_command(OUTPUT class-path DEPENDS pom.xml VERBATIM
  COMMAND mvn --batch-mode --quiet --file ${CMAKE_CURRENT_SOURCE_DIR}/pom.xml -Dmdep.regenerateFile
          org.apache.maven.plugins:maven-dependency-plugin:3.7.1:build-classpath
          -Dmdep.outputFile=${CMAKE_CURRENT_BINARY_DIR}/class-path)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/compat/include/*.h declarations.h)
cmake_path(REPLACE_FILENAME javac java OUTPUT_VARIABLE java)
add_custom_command(OUTPUT generated.cc DEPENDS GenerateGlue.java ${CMAKE_CURRENT_BINARY_DIR}/class-path ${headers} VERBATIM
  COMMAND ${java} -cp @class-path ${CMAKE_CURRENT_SOURCE_DIR}/GenerateGlue.java generated.cc ${headers})
set_source_files_properties(generated.cc PROPERTIES COMPILE_OPTIONS "-w;-O1")

plateau_shared_library(plateau_glue ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  generated.cc arguments.cc functions.cc ownership.cc physical_bytes.cc ${PROJECT_SOURCE_DIR}/compat/unimplemented.cc)
target_include_directories(plateau_glue PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plateau_glue PRIVATE plateau_jni_headers ${CMAKE_DL_LIBS})

add_library(plateau_glue_hook MODULE hook.cc)
target_compile_options(plateau_glue_hook PRIVATE -fno-exceptions -fno-stack-protector)
target_link_libraries(plateau_glue_hook PRIVATE plateau_jni_headers)
target_link_options(plateau_glue_hook PRIVATE -nostdlib -Wl,--no-undefined)
