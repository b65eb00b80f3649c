# Makes each kernel and each file that the server sends, ROOT/PATH, includable as "PATH.inc", a C++
# string literal.
function(inspan_embed_kernels root)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${root}
       ${root}/*.cl ${root}/service/console/* ${root}/service/routes/openapi.json)
  foreach(kernel IN LISTS kernels)
    set(source ${root}/${kernel})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${kernel}.inc
         CONTENT "R\"kernel(@text@)kernel\"\n" @ONLY)
  endforeach()
endfunction()
