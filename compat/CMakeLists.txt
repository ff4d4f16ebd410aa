# The thin libraries. They forward each call to libplateau.so, so a process has one pool and one budget.
add_library(plateau_forwarding OBJECT forward.cc unimplemented.cc)
target_include_directories(plateau_forwarding PRIVATE ${PROJECT_SOURCE_DIR})

# A binary that was linked against TensorFlow requires the name of the library, and that of its symbols' version.
function(plateau_stand_in target name symbol_version)
  set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${map} CONTENT "${symbol_version} { global: TF_*; TFE_*; local: *; };\n")
  plateau_shared_library(${target} ${map})
  target_link_libraries(${target} PRIVATE plateau_forwarding plateau)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat INSTALL_RPATH $ORIGIN/..)
endfunction()

plateau_stand_in(plateau_compat tensorflow VERS_1.0)
# As Python's package and TensorFlow Java ship it.
plateau_stand_in(plateau_compat_cc tensorflow_cc tensorflow)
add_dependencies(plateau_compat plateau_compat_cc)

# A program that was linked with both of TensorFlow's libraries must not get half of the API from the real one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat)
foreach(name libtensorflow_framework.so libtensorflow_framework.so.2)
  file(CREATE_LINK libtensorflow.so.2 ${PROJECT_BINARY_DIR}/lib/compat/${name} SYMBOLIC)
endforeach()

# Beside the library, where no compiler looks unasked, so that they neither replace nor hide TensorFlow's own.
install(DIRECTORY include DESTINATION ${CMAKE_INSTALL_LIBDIR}/plateau)
