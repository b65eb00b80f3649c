include(cmake/MissingPackages.cmake)

find_package(Threads REQUIRED)
find_package(fmt 9 QUIET)
need(fmt_FOUND APT libfmt-dev CONDA fmt)
find_package(nlohmann_json 3.11 QUIET)
need(nlohmann_json_FOUND APT nlohmann-json3-dev CONDA nlohmann_json)
find_package(CLI11 2 QUIET)
need(CLI11_FOUND APT libcli11-dev CONDA cli11)
find_package(ZLIB QUIET)
need(ZLIB_FOUND APT zlib1g-dev CONDA zlib)
find_package(PNG 1.6 QUIET)
need(PNG_FOUND APT libpng-dev CONDA libpng)
find_package(JPEG QUIET)
need(JPEG_FOUND APT libjpeg-dev CONDA libjpeg-turbo)
find_package(TIFF 4.5 QUIET)
need(TIFF_FOUND APT libtiff-dev CONDA libtiff)
find_package(SQLite3 QUIET)
need(SQLite3_FOUND APT libsqlite3-dev CONDA libsqlite)
find_package(OpenSSL 3 QUIET)
need(OPENSSL_FOUND APT libssl-dev CONDA openssl)
find_package(pugixml QUIET)
need(pugixml_FOUND APT libpugixml-dev CONDA pugixml)
find_package(Eigen3 CONFIG QUIET)  # Given a version, it would refuse a later major one.
if(Eigen3_VERSION VERSION_LESS 3.4)
  set(Eigen3_FOUND OFF)
endif()
need(Eigen3_FOUND APT libeigen3-dev CONDA eigen)
find_library(DEFLATE_LIBRARY deflate)
need(DEFLATE_LIBRARY APT libdeflate-dev CONDA libdeflate)
find_library(WEBP_LIBRARY webp)
need(WEBP_LIBRARY APT libwebp-dev CONDA libwebp-base)
find_path(WEBP_INCLUDE_DIR webp/decode.h)
need(WEBP_INCLUDE_DIR APT libwebp-dev CONDA libwebp-base)
find_package(Freetype QUIET)
need(FREETYPE_FOUND APT libfreetype-dev CONDA freetype)
# The pictures' font, which is compiled in.
find_file(FONT_FILE DejaVuSans.ttf
          PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH ENV CONDA_PREFIX /usr/share
          PATH_SUFFIXES fonts fonts/truetype/dejavu fonts/dejavu-sans-fonts fonts/TTF)
need(FONT_FILE APT fonts-dejavu-core CONDA font-ttf-dejavu)

# Only the headers of these are used. libcurl is opened when a server is first called.
set(boost_package libboost-dev)
if(system STREQUAL debian-12)
  set(boost_package libboost1.81-dev)
endif()
find_path(BOOST_INCLUDE_DIR boost/url.hpp)  # New in 1.81, the oldest that serves.
need(BOOST_INCLUDE_DIR APT ${boost_package} CONDA libboost-headers)
find_path(CURL_INCLUDE_DIR curl/curl.h)
need(CURL_INCLUDE_DIR APT libcurl4-openssl-dev CONDA libcurl)
find_path(TOML_INCLUDE_DIR toml++/toml.h)
need(TOML_INCLUDE_DIR APT libtomlplusplus-dev CONDA tomlplusplus)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
need(HIGHWAY_INCLUDE_DIR APT libhwy-dev CONDA libhwy)
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
need(OPENCL_INCLUDE_DIR APT opencl-c-headers CONDA opencl-headers)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(INSPAN_X86 ON)
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h)
  need(XBYAK_INCLUDE_DIR APT libxbyak-dev CONDA xbyak)
endif()

find_path(GEMMI_INCLUDE_DIR gemmi/third_party/pocketfft_hdronly.h)  # Our FFT too.
need(GEMMI_INCLUDE_DIR APT gemmi-dev CONDA gemmi)
# gemmi's parser. Conda's package holds it, and Debian 12's does not even depend on it.
find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp HINTS ${GEMMI_INCLUDE_DIR}/gemmi/third_party)
need(PEGTL_INCLUDE_DIR APT tao-pegtl-dev CONDA gemmi)
if(INSPAN_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module
               OPTIONAL_COMPONENTS Development.SABIModule)
  need(Python_FOUND APT python3-dev CONDA python)
endif()
refuse_if_packages_are_missing()

# Only FFmpeg's headers are needed here: its libraries are opened when a video is first met.
option(INSPAN_VIDEO "Read and write video, if FFmpeg's headers are installed" ON)
set(INSPAN_FFMPEG_HEADERS "" CACHE STRING
    "An include folder for each major version of FFmpeg, the newest first; default: the system's")
if(NOT INSPAN_VIDEO)
  set(INSPAN_FFMPEG_HEADERS "")
elseif(NOT INSPAN_FFMPEG_HEADERS)
  find_path(AVFORMAT_INCLUDE_DIR libavformat/avformat.h PATH_SUFFIXES ffmpeg)
  find_path(SWSCALE_INCLUDE_DIR libswscale/swscale.h PATH_SUFFIXES ffmpeg)
  if(AVFORMAT_INCLUDE_DIR AND SWSCALE_INCLUDE_DIR)
    set(INSPAN_FFMPEG_HEADERS ${AVFORMAT_INCLUDE_DIR})
  else()
    message(WARNING "Building without video. For it, install libavformat-dev and libswscale-dev")
  endif()
endif()

# The C library has one, but a conda environment's header may name another.
find_library(ICONV_LIBRARY iconv)

# From 0.6 on, some of it is compiled.
add_library(gemmi INTERFACE)
target_include_directories(gemmi SYSTEM INTERFACE ${GEMMI_INCLUDE_DIR})
file(STRINGS ${GEMMI_INCLUDE_DIR}/gemmi/resinfo.hpp exported REGEX "^GEMMI_DLL")
if(exported)
  find_library(GEMMI_LIBRARY gemmi_cpp REQUIRED)
  target_link_libraries(gemmi INTERFACE ${GEMMI_LIBRARY})
endif()

# src/core/system/simd.h says why Highway's library is not used. Targets that it has no entry for
# are not compiled: better ones have lower bits.
add_library(highway INTERFACE)
target_include_directories(highway SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(highway INTERFACE HWY_IS_DEBUG_BUILD=0)
if(INSPAN_X86)
  target_compile_definitions(highway INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")
else()
  target_compile_definitions(highway INTERFACE HWY_COMPILE_ONLY_STATIC)
endif()
# Highway 1.0 marks its NEON functions so, and GCC inlines them only into others that are. No
# instruction of that extension is used.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(highway INTERFACE -march=armv8-a+crypto)
endif()
