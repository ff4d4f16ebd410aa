# Most of the time that a source takes to compile or to lint goes on its headers. So the sources of each folder are also
# listed in one file, a unit, which the tests, the sanitizers and tools/tidy.py take in their place. What ships is
# compiled file by file.

# These are left out. Highway includes a file once for each CPU, some need flags or macros of their own, and the rest
# reuse the names of a format's fields.
string(JOIN "|" plateau_single_sources ^src/simd/ ^tests/fuzz/ "^python/native/(numpy_api|thread_exit)"
  "^src/format/(bundle|slice_file|tensor_bundle|text_schema|json_example)")
# Each file of a folder may have a table of one of these names. Any other name must be unique in its folder.
set(plateau_table_names kOps kFamily kRules kGradients)

# GCC takes an included source for a header, whose classes should not hold those of an anonymous namespace.
set(plateau_unit_start "#ifndef __clang__\n#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"\n#endif\n")

file(REMOVE ${PROJECT_BINARY_DIR}/units/list)

# Sets `out` to what to compile for the sources that the patterns match: their units if `joins` is true.
function(plateau_sources out target joins)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  foreach(source ${sources})
    if(NOT joins OR source MATCHES ${plateau_single_sources})
      list(APPEND compiled ${PROJECT_SOURCE_DIR}/${source})
    endif()
    if(source MATCHES ${plateau_single_sources})
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    string(MAKE_C_IDENTIFIER ${source} suffix)
    list(APPEND units ${unit})
    list(TRANSFORM plateau_table_names REPLACE ".+" "#undef \\0\n#define \\0 \\0_${suffix}\n" OUTPUT_VARIABLE renames)
    string(APPEND text_${unit} ${renames} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit ${units})
    set(path ${PROJECT_BINARY_DIR}/units/${target}/${unit}.cc)
    file(CONFIGURE OUTPUT ${path} CONTENT "${plateau_unit_start}${text_${unit}}")
    file(APPEND ${PROJECT_BINARY_DIR}/units/list "${path}\n")
    if(joins)
      list(APPEND compiled ${path})
    endif()
  endforeach()
  set(${out} ${compiled} PARENT_SCOPE)
endfunction()

# A fuzzer takes from an archive only the objects that it calls.
if(PLATEAU_SANITIZE AND NOT PLATEAU_SANITIZE MATCHES fuzzer)
  set(plateau_joins_sources ON)
else()
  set(plateau_joins_sources OFF)
endif()
