find_package(GTest CONFIG REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC inspan_engine)
inspan_unity(test_support)

find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_library(opencv INTERFACE)
target_include_directories(opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
target_link_libraries(opencv INTERFACE opencv_imgproc opencv_core)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp *_reference.cpp)

# For another processor: the tests of the code that differs there, which need no driver.
if(CMAKE_CROSSCOMPILING)
  list(FILTER test_sources INCLUDE REGEX "/tests/(array|core|image|ops|structure|terrain)/")
  list(FILTER test_sources EXCLUDE REGEX "/(cuda_source|devices)_test.cpp$")
  add_executable(cpu_tests ${test_sources})
  target_link_libraries(cpu_tests PRIVATE test_support highway opencv GTest::gtest_main)
  target_compile_options(cpu_tests PRIVATE -O1)
  inspan_unity(cpu_tests PRECOMPILE ${INSPAN_COMMON_HEADERS} <gtest/gtest.h>)
  return()
endif()

find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr/lib/oclgrind /usr/local/lib)
find_library(POCL_ICD NAMES libpocl.so.2 pocl REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
set(nvidia ${Python_SITELIB}/nvidia/cu13)

# A stand-in for libcuda.so.1, cuBLAS, cuFFT and cuSOLVER, built against NVIDIA's own headers.
file(GLOB double_sources CONFIGURE_DEPENDS device/cuda_double/*.cpp)
add_library(cuda_double SHARED ${double_sources})
set_target_properties(cuda_double PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(cuda_double SYSTEM PUBLIC ${nvidia}/include ${nvidia}/include/cccl)
target_compile_definitions(cuda_double PRIVATE
  HOST_COMPILE="${CMAKE_CXX_COMPILER} -shared -fPIC -w -ffp-contract=off -fsanitize=alignment -fsanitize-undefined-trap-on-error -include ${CMAKE_CURRENT_SOURCE_DIR}/device/cuda_double/cuda_on_host.h")
target_link_libraries(cuda_double PRIVATE inspan_flags ${CMAKE_DL_LIBS})

add_library(nvrtc_double SHARED device/nvrtc_double.cpp)
set_target_properties(nvrtc_double PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(nvrtc_double SYSTEM PRIVATE ${nvidia}/include)
target_compile_definitions(nvrtc_double PRIVATE REAL_NVRTC="${nvidia}/lib/libnvrtc.so.13")
target_link_libraries(nvrtc_double PRIVATE inspan_flags ${CMAKE_DL_LIBS} -Wl,--no-as-needed
  ${nvidia}/lib/libnvrtc.so.13 ${nvidia}/lib/libnvrtc-builtins.so.13.0)

add_library(nvml_double SHARED device/nvml_double.cpp)
set_target_properties(nvml_double PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(nvml_double SYSTEM PRIVATE ${nvidia}/include)
target_link_libraries(nvml_double PRIVATE inspan_flags)

# The real ONNX Runtime, but it claims a provider for CUDA.
add_library(onnx_runtime_double SHARED neural/onnx_runtime_double.cpp)
set_target_properties(onnx_runtime_double PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(onnx_runtime_double PRIVATE inspan_flags ${CMAKE_DL_LIBS})

# The real OpenCL loader, but for one call that can be made to fail.
find_library(OPENCL_LOADER libOpenCL.so.1 REQUIRED)
add_library(opencl_double SHARED device/opencl_double.cpp)
set_target_properties(opencl_double PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(opencl_double PRIVATE
  inspan_flags ${CMAKE_DL_LIBS} -Wl,--no-as-needed ${OPENCL_LOADER})

add_executable(inspan_tests ${test_sources} fuzz/parsers.cpp)
target_link_libraries(inspan_tests PRIVATE
  test_support inspan_service cuda_double highway opencv GTest::gtest_main)
target_compile_options(inspan_tests PRIVATE -O1)  # Halves the time to compile them.
target_compile_definitions(inspan_tests PRIVATE CUDA_DOUBLE="$<TARGET_FILE:cuda_double>"
  NVRTC_DOUBLE="$<TARGET_FILE:nvrtc_double>" NVIDIA_LIBRARIES="${nvidia}/lib")
set_source_files_properties(fuzz/findings_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/findings")
add_dependencies(inspan_tests nvrtc_double)
inspan_unity(inspan_tests ALONE device/cuda_libraries_test.cpp
  PRECOMPILE ${INSPAN_COMMON_HEADERS} <gtest/gtest.h>)

# The drivers read their settings once, so each kind of device gets a process of its own. They are
# named one by one, so that a machine's real GPU does not change what is tested.
set(here ${CMAKE_CURRENT_BINARY_DIR})
file(WRITE ${here}/pocl/pocl.icd "${POCL_ICD}\n")
file(WRITE ${here}/oclgrind/oclgrind.icd "${OCLGRIND_ICD}\n")

function(inspan_test name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter} --gtest_brief=1)
  file(MAKE_DIRECTORY ${here}/tokens/${name})
  # GCC 12's sanitizers may guess wrong bounds for a loaded driver's thread-local data, and the leak
  # check then crashes (google/sanitizers 1322). Without the guess it still finds leaks.
  # conftest.py has the reason for the second.
  set(environment ASAN_OPTIONS=intercept_tls_get_addr=0 POCL_WORK_GROUP_SPECIALIZATION=1
    INSPAN_CACHE_DIR=${here}/cache POCL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/pocl-cache
    INSPAN_TOKEN_DIR=${here}/tokens/${name} INSPAN_CONFIG=/dev/null INSPAN_POLICY=
    INSPAN_MODEL_DIR=${here}/no-models
    INSPAN_CUDA_LIBRARY=absent INSPAN_NVRTC_LIBRARY=${nvidia}/lib/libnvrtc.so.13
    INSPAN_CUBLAS_LIBRARY=none INSPAN_CUFFT_LIBRARY=none INSPAN_CUSOLVER_LIBRARY=none
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp)
  list(APPEND environment ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1500)
endfunction()

# Debian 13 has no Oclgrind.
function(inspan_oclgrind_test name program filter)
  if(OCLGRIND_ICD)
    inspan_test(${name} ${program} ${filter} OCL_ICD_VENDORS=${here}/oclgrind ${ARGN})
  else()
    add_test(NAME ${name} COMMAND echo "Oclgrind is not installed")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "not installed")
  endif()
endfunction()

inspan_test(units inspan_tests "-Pocl*:Oclgrind*:Cuda*:Conformance*:OtherOpencl*"
            INSPAN_OPENCL_LIBRARY=absent)
inspan_test(simd_targets inspan_tests "Conformance*" INSPAN_OPENCL_LIBRARY=absent)
inspan_test(pocl inspan_tests "Pocl*" OCL_ICD_VENDORS=${here}/pocl "POCL_DEVICES=pthread pthread")
# Oclgrind 21.10's check for uninitialised values is off: it crashes when a second thread uploads.
inspan_oclgrind_test(oclgrind inspan_tests "Oclgrind*"
  OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
  OCLGRIND_LOG=${here}/oclgrind/findings.log)
inspan_test(cuda_double inspan_tests "Cuda*" INSPAN_OPENCL_LIBRARY=absent)

# The shapes of the kernels, which no sanitizer would change.
if(NOT INSPAN_SANITIZE)
  add_executable(shape_tests device/shapes/launches.cpp device/shapes/workloads.cpp)
  target_link_libraries(shape_tests PRIVATE test_support cuda_double GTest::gtest_main
    ${nvidia}/lib/libnvrtc.so.13)
  if(OCLGRIND_ICD)
    find_library(OCLGRIND_LIBRARY oclgrind REQUIRED)
    add_library(sector_counter SHARED device/shapes/sector_counter.cpp)
    set_target_properties(sector_counter PROPERTIES CXX_VISIBILITY_PRESET default)
    target_include_directories(sector_counter PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(sector_counter PRIVATE -fno-rtti)  # As Oclgrind is built.
    target_link_libraries(sector_counter PRIVATE inspan_flags ${OCLGRIND_LIBRARY})
    target_sources(shape_tests PRIVATE device/shapes/coalescing.cpp)
    target_link_libraries(shape_tests PRIVATE sector_counter)
  endif()
  target_compile_options(shape_tests PRIVATE -O1)
  target_compile_definitions(shape_tests PRIVATE CUDA_DOUBLE="$<TARGET_FILE:cuda_double>"
    NVRTC_DOUBLE="$<TARGET_FILE:nvrtc_double>")
  add_dependencies(shape_tests nvrtc_double)
  inspan_unity(shape_tests)
  inspan_test(launches shape_tests "Launches*:MachineCode*" INSPAN_OPENCL_LIBRARY=absent)
  inspan_oclgrind_test(coalescing shape_tests "Coalescing*"
    OCLGRIND_PLUGINS=$<TARGET_FILE:sector_counter>)
endif()

# ThreadSanitizer needs a build of its own, so that holds only the scheduler and the frame pool.
if(INSPAN_SANITIZE STREQUAL thread)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB_RECURSE race_sources CONFIGURE_DEPENDS
       ${src}/core/*.cpp ${src}/device/*.cpp ${src}/schedule/*.cpp schedule/*_test.cpp)
  list(FILTER race_sources EXCLUDE REGEX "/(processes|simulation)_test.cpp$")
  add_executable(race_tests ${race_sources} ${src}/video/frame_pool.cpp
    video/frame_pool_test.cpp support/scoped.cpp support/simulated_device.cpp
    support/weighing_task.cpp)
  target_include_directories(race_tests PRIVATE
    $<TARGET_PROPERTY:inspan_engine,INCLUDE_DIRECTORIES> ${CMAKE_CURRENT_SOURCE_DIR})
  get_target_property(engine_libraries inspan_engine LINK_LIBRARIES)
  target_link_libraries(race_tests PRIVATE ${engine_libraries} GTest::gtest_main)
  target_link_options(race_tests PRIVATE $<TARGET_PROPERTY:inspan_engine,INTERFACE_LINK_OPTIONS>)
  target_compile_definitions(race_tests PRIVATE INSPAN_VERSION="${PROJECT_VERSION}")
endif()
