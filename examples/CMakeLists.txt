foreach(source IN ITEMS find_lines arrays/monte_carlo track_faces find_relatives fit_terrain
                        own_kernel)
  cmake_path(GET source FILENAME name)
  add_executable(${name} ${source}.cpp)
  target_link_libraries(${name} PRIVATE inspan::inspan inspan_flags)
endforeach()

# The program as it would be with ops/posterize/ moved to src/, and its line in the catalog.
inspan_embed_kernels(${CMAKE_CURRENT_SOURCE_DIR})
set(catalog ${PROJECT_SOURCE_DIR}/src/ops/catalog)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalog}.def)
file(READ ${catalog}.def lines)
file(CONFIGURE OUTPUT ops/catalog.def CONTENT "@lines@INSPAN_OPERATION(posterize)\n" @ONLY)
add_executable(inspan_with_posterize ops/posterize/posterize.cpp ${catalog}.cpp)
target_include_directories(inspan_with_posterize PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(inspan_with_posterize PRIVATE inspan_commands)
