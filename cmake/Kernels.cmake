# Makes each src/PATH.cl includable as "PATH.cl.inc", a C++ string literal.
function(inspan_embed_kernels)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
       ${PROJECT_SOURCE_DIR}/src/*.cl)
  foreach(kernel IN LISTS kernels)
    set(source ${PROJECT_SOURCE_DIR}/src/${kernel})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${kernel}.inc
         CONTENT "R\"kernel(@text@)kernel\"\n" @ONLY)
  endforeach()
endfunction()
