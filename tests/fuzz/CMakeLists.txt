add_executable(fuzz libfuzzer.cpp parsers.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE inspan_service -fsanitize=fuzzer)
