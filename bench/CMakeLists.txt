# Lets the benchmarks call the system's OpenCV beside the newer one from PyPI.
add_library(system_opencv MODULE system_opencv.cpp)
target_link_libraries(system_opencv PRIVATE inspan_flags opencv)

add_executable(bench_placement placement.cpp)
target_link_libraries(bench_placement PRIVATE test_support)

add_executable(bench_tokens tokens.cpp)
target_link_libraries(bench_tokens PRIVATE test_support)

add_executable(bench_machine machine.cpp)
target_include_directories(bench_machine PRIVATE .)
target_link_libraries(bench_machine PRIVATE inspan_engine highway)

add_executable(bench_launches launches.cpp)
target_link_libraries(bench_launches PRIVATE test_support cuda_double)
target_compile_definitions(bench_launches PRIVATE CUDA_DOUBLE="$<TARGET_FILE:cuda_double>"
  NVRTC_DOUBLE="$<TARGET_FILE:nvrtc_double>")
add_dependencies(bench_launches nvrtc_double)
