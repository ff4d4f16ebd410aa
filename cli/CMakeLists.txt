# Only the command line reads files of requests, so the server needs neither libcsv nor libzip.
file(GLOB io_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.cc)
plateau_objects(plateau_io ${io_sources})
plateau_objects(plateau_files ${PROJECT_SOURCE_DIR}/src/io/files/*.cc)
plateau_find_libraries(files zip csv z)
target_link_libraries(plateau_files PUBLIC ${files})

# All of the program but its command line, so that tests can link it.
plateau_objects(plateau_commands commands/*.cc model/*.cc monitor/*.cc runtime/*.cc scoring/*.cc terminal/*.cc)

add_executable(plateau_cli main.cc)
set_target_properties(plateau_cli PROPERTIES OUTPUT_NAME plateau)
target_compile_definitions(plateau_cli PRIVATE PLATEAU_VERSION="${PROJECT_VERSION}")
target_link_libraries(plateau_cli PRIVATE plateau_commands plateau_files plateau_io plateau_core)
plateau_self_contained(plateau_cli)
if(NOT PLATEAU_SANITIZE)
  # Optimising CLI11 takes long and gains nothing.
  target_compile_options(plateau_cli PRIVATE -O0)
endif()

# `plateau` starts this from its own folder. It must link no shared C++ library: see peer/main.cc.
add_executable(plateau_peer peer/main.cc peer/c_library.cc peer/c_session.cc)
set_target_properties(plateau_peer PROPERTIES OUTPUT_NAME plateau-peer)
target_include_directories(plateau_peer PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plateau_peer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT PLATEAU_SANITIZE)
  target_link_options(plateau_peer PRIVATE -static-libstdc++ -static-libgcc)
endif()
plateau_self_contained(plateau_peer)
add_dependencies(plateau_cli plateau_peer)

add_executable(iterator_bench EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tools/bench/iterator.cc peer/c_library.cc)
target_include_directories(iterator_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(iterator_bench PRIVATE ${CMAKE_DL_LIBS})
if(NOT PLATEAU_SANITIZE)
  target_link_options(iterator_bench PRIVATE -static-libstdc++ -static-libgcc)
endif()
