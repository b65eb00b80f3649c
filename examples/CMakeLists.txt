add_executable(find_lines find_lines.cpp)
target_link_libraries(find_lines PRIVATE inspan::inspan inspan_flags)
add_executable(monte_carlo arrays/monte_carlo.cpp)
target_link_libraries(monte_carlo PRIVATE inspan::inspan inspan_flags)
