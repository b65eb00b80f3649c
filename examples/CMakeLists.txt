add_executable(find_lines find_lines.cpp)
target_link_libraries(find_lines PRIVATE inspan::inspan inspan_flags)
