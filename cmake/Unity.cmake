# Most of a file's time goes on parsing headers, so a folder's sources are compiled as one. Names in
# their unnamed namespaces must therefore differ. A folder with one source joins its parent.
#
# Files compile alone if they are listed after ALONE, have options of their own, or are compiled
# once for each SIMD target. clang-tidy's analyser reads included files only under the name
# UnifiedSource.
function(inspan_unity target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" ALONE)
  if(NOT INSPAN_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    file(STRINGS ${source} simd REGEX "^#include <hwy/foreach_target.h>")
    if(simd OR name IN_LIST given_ALONE)
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    file(GLOB siblings ${folder}/*.cpp)
    if(siblings STREQUAL source)
      cmake_path(GET folder PARENT_PATH folder)
    endif()
    file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER "UnifiedSource_${group}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
