# The thin libtensorflow.so.2. It forwards each call to libplateau.so, so a process has one pool and one budget.
plateau_shared_library(plateau_compat ${CMAKE_CURRENT_SOURCE_DIR}/exports.map forward.cc unimplemented.cc)
target_link_libraries(plateau_compat PRIVATE plateau)
target_include_directories(plateau_compat PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(plateau_compat PROPERTIES
  OUTPUT_NAME tensorflow SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat)

# A program that was linked with both of TensorFlow's libraries must not get half of the API from the real one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat)
foreach(name libtensorflow_framework.so libtensorflow_framework.so.2)
  file(CREATE_LINK libtensorflow.so.2 ${PROJECT_BINARY_DIR}/lib/compat/${name} SYMBOLIC)
endforeach()

# Beside the library, where no compiler looks unasked, so that they neither replace nor hide TensorFlow's own.
install(DIRECTORY include DESTINATION ${CMAKE_INSTALL_LIBDIR}/plateau)
