find_package(Threads REQUIRED)
find_package(fmt 9 QUIET)
find_package(nlohmann_json 3.11 QUIET)
find_package(CLI11 2 QUIET)
find_package(Boost 1.81 CONFIG QUIET)
find_package(ZLIB QUIET)
find_package(PNG 1.6 QUIET)
find_package(JPEG QUIET)
find_package(TIFF 4.5 QUIET)
find_package(SQLite3 QUIET)
find_package(OpenSSL 3 QUIET)
find_package(pugixml QUIET)
find_package(Eigen3 3.4 CONFIG QUIET)
find_path(CURL_INCLUDE_DIR curl/curl.h)  # The library is opened when a server is first called.
find_library(DEFLATE_LIBRARY deflate)
find_path(TOML_INCLUDE_DIR toml++/toml.h)
find_path(GEMMI_INCLUDE_DIR gemmi/pdb.hpp)
find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp)
find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
find_path(OPENCL_INCLUDE_DIR CL/cl.h)

set(missing "")
foreach(need IN ITEMS
    fmt_FOUND=libfmt-dev nlohmann_json_FOUND=nlohmann-json3-dev CLI11_FOUND=libcli11-dev
    Boost_FOUND=libboost1.81-dev ZLIB_FOUND=zlib1g-dev PNG_FOUND=libpng-dev
    JPEG_FOUND=libjpeg-dev TIFF_FOUND=libtiff-dev HIGHWAY_INCLUDE_DIR=libhwy-dev
    OPENCL_INCLUDE_DIR=opencl-c-headers Eigen3_FOUND=libeigen3-dev XBYAK_INCLUDE_DIR=libxbyak-dev
    pugixml_FOUND=libpugixml-dev TOML_INCLUDE_DIR=libtomlplusplus-dev
    GEMMI_INCLUDE_DIR=gemmi-dev PEGTL_INCLUDE_DIR=tao-pegtl-dev SQLite3_FOUND=libsqlite3-dev
    OPENSSL_FOUND=libssl-dev DEFLATE_LIBRARY=libdeflate-dev CURL_INCLUDE_DIR=libcurl4-openssl-dev)
  string(REPLACE "=" ";" need ${need})
  list(POP_FRONT need variable package)
  if(NOT ${variable})
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "inspan needs libraries that are not installed. On Debian 12 run "
                      "'./run setup', or: sudo apt-get install${missing}")
endif()

# Only FFmpeg's headers are needed here: its libraries are opened when a video is first met.
option(INSPAN_VIDEO "Read and write video, if FFmpeg's headers are installed" ON)
find_path(AVFORMAT_INCLUDE_DIR libavformat/avformat.h PATH_SUFFIXES ffmpeg)
find_path(SWSCALE_INCLUDE_DIR libswscale/swscale.h PATH_SUFFIXES ffmpeg)
if(INSPAN_VIDEO AND NOT (AVFORMAT_INCLUDE_DIR AND SWSCALE_INCLUDE_DIR))
  message(WARNING "Building without video. For it, install libavformat-dev and libswscale-dev")
  set(INSPAN_VIDEO OFF)
endif()

# Only Highway's headers are used; src/core/system/simd.h says why. Targets that it has no entry for
# are not compiled.
add_library(highway INTERFACE)
target_include_directories(highway SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(highway INTERFACE HWY_IS_DEBUG_BUILD=0
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
