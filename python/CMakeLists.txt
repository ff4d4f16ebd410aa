# The extension of the package `plateau_runtime`. It keeps to the stable ABI, so one build serves Python 3.10 and later.
set(PLATEAU_PYTHON python3 CACHE STRING "A Python of this machine with NumPy 2. Only their headers are used")

# The headers are copied, so that a compiler with a sysroot or another target finds them and nothing beside them.
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
execute_process(COMMAND ${PLATEAU_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/copy_headers.py ${headers}
                COMMAND_ERROR_IS_FATAL ANY)

plateau_sources(sources plateau_python OFF native/*.cc)
plateau_shared_library(plateau_python ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map ${sources})
set_target_properties(plateau_python PROPERTIES PREFIX "" OUTPUT_NAME _native.abi3)
target_include_directories(plateau_python SYSTEM PRIVATE ${headers})
target_compile_definitions(plateau_python PRIVATE Py_LIMITED_API=0x030A0000 PLATEAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(plateau_python PRIVATE plateau_core plateau_io)
# Python's symbols come from the interpreter that loads it.
target_link_options(plateau_python PRIVATE -Wl,-z,undefs)
set_property(SOURCE native/thread_exit.cc PROPERTY COMPILE_OPTIONS -fno-exceptions)

# What build_hook.py adds to the package's Python files.
add_custom_target(plateau_wheel_contents DEPENDS plateau_python plateau_cli plateau_peer)
install(TARGETS plateau_python plateau_cli plateau_peer
        LIBRARY DESTINATION . COMPONENT wheel EXCLUDE_FROM_ALL
        RUNTIME DESTINATION bin COMPONENT wheel EXCLUDE_FROM_ALL)
install(DIRECTORY ${all_notices}/ DESTINATION third-party COMPONENT wheel EXCLUDE_FROM_ALL)
install(DIRECTORY ${all_notices}/ DESTINATION third-party COMPONENT wheel EXCLUDE_FROM_ALL)
