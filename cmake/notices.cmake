# Gathers the copyright notices of the libraries that are linked in, to go with whatever carries them.

function(plateau_gather_notices folder)
  file(MAKE_DIRECTORY ${folder})
  foreach(package ${ARGN})
    # Slim images of Debian lack these files.
    if(EXISTS /usr/share/doc/${package}/copyright)
      configure_file(/usr/share/doc/${package}/copyright ${folder}/${package}.txt COPYONLY)
    endif()
  endforeach()
endfunction()

set(in_libraries libfarmhash-dev libfast-float-dev libfmt-dev libgif-dev libhighwayhash-dev libhwy-dev
  libjpeg62-turbo-dev libpng-dev libprotozero-dev libre2-dev libsnappy-dev libstdc++6 libutf8proc-dev rapidjson-dev
  zlib1g-dev)
set(in_programs libcli11-dev libcsv-dev libzip-dev)
if(PLATEAU_BUILD_SERVER)
  list(APPEND in_programs libabsl-dev libboost1.81-dev libc-ares-dev libgrpc++-dev libprometheus-cpp-core1.0
    libprotobuf-dev libssl-dev)
endif()

set(library_notices ${PROJECT_BINARY_DIR}/notices/libraries)
set(all_notices ${PROJECT_BINARY_DIR}/notices/all)
plateau_gather_notices(${library_notices} ${in_libraries})
plateau_gather_notices(${all_notices} ${in_libraries} ${in_programs})

# Debian's notices only refer to these.
foreach(licence Apache-2.0 GPL-3 LGPL-2.1)
  if(EXISTS /usr/share/common-licenses/${licence})
    file(COPY /usr/share/common-licenses/${licence} DESTINATION ${library_notices})
    file(COPY /usr/share/common-licenses/${licence} DESTINATION ${all_notices})
  endif()
endforeach()
