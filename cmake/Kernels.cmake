# Makes each kernel and each file that the server sends, src/PATH, includable as "PATH.inc", a C++
# string literal.
function(inspan_embed_kernels)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
       ${PROJECT_SOURCE_DIR}/src/*.cl ${PROJECT_SOURCE_DIR}/src/service/console/*
       ${PROJECT_SOURCE_DIR}/src/service/routes/openapi.json)
  foreach(kernel IN LISTS kernels)
    set(source ${PROJECT_SOURCE_DIR}/src/${kernel})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${kernel}.inc
         CONTENT "R\"kernel(@text@)kernel\"\n" @ONLY)
  endforeach()
endfunction()
