inspan_embed_kernels(${CMAKE_CURRENT_SOURCE_DIR})

# Everything below the front ends. The program, the Python module and the tests link it whole;
# the shared library exports only what include/inspan/ declares.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS
     core/*.cpp device/*.cpp schedule/*.cpp array/*.cpp io/*.cpp draw/*.cpp schema/*.cpp image/*.cpp
     video/*.cpp terrain/*.cpp structure/*.cpp neural/*.cpp ops/*.cpp report/*.cpp remote/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/video/formats/ffmpeg/[^/]*$")
if(NOT INSPAN_X86)
  list(FILTER engine_sources EXCLUDE REGEX "/vector_assembler.cpp$")
endif()

add_library(inspan_base INTERFACE)
target_include_directories(inspan_base INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(inspan_base SYSTEM INTERFACE ${BOOST_INCLUDE_DIR})
target_link_libraries(inspan_base INTERFACE inspan_flags Threads::Threads
  $<IF:$<BOOL:${INSPAN_INLINE_FMT}>,fmt::fmt-header-only,fmt::fmt>)

# Each major version of FFmpeg lays out its structs anew, so the code for it is compiled once for
# each, in a namespace of that version's own.
file(GLOB ffmpeg_sources CONFIGURE_DEPENDS video/formats/ffmpeg/*.cpp)
set(ffmpeg_versions "")
set(ffmpeg_objects "")
foreach(headers IN LISTS INSPAN_FFMPEG_HEADERS)
  list(LENGTH ffmpeg_objects count)
  set(name ffmpeg_${count})
  add_library(inspan_${name} OBJECT ${ffmpeg_sources})
  target_compile_definitions(inspan_${name} PRIVATE ffmpeg=${name})
  target_include_directories(inspan_${name} SYSTEM BEFORE PRIVATE ${headers})
  target_link_libraries(inspan_${name} PRIVATE inspan_base)
  inspan_unity(inspan_${name})
  string(APPEND ffmpeg_versions "X(${name})")
  list(APPEND ffmpeg_objects $<TARGET_OBJECTS:inspan_${name}>)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/video/formats/ffmpeg_versions.inc
     CONTENT "#define INSPAN_FFMPEG_VERSIONS(X) @ffmpeg_versions@\n" @ONLY)

add_library(inspan_engine STATIC ${engine_sources} ${ffmpeg_objects})
target_include_directories(inspan_engine PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_include_directories(inspan_engine SYSTEM PRIVATE
  ${OPENCL_INCLUDE_DIR} ${XBYAK_INCLUDE_DIR} ${TOML_INCLUDE_DIR} ${CURL_INCLUDE_DIR}
  ${WEBP_INCLUDE_DIR})
target_link_libraries(inspan_engine
  PUBLIC inspan_base
  PRIVATE highway gemmi Eigen3::Eigen nlohmann_json::nlohmann_json PNG::PNG JPEG::JPEG TIFF::TIFF
          ZLIB::ZLIB pugixml::pugixml OpenSSL::Crypto ${DEFLATE_LIBRARY} ${WEBP_LIBRARY}
          ${FREETYPE_LIBRARIES} ${CMAKE_DL_LIBS} $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)
# For core/system/static_guards.cpp.
target_link_options(inspan_engine INTERFACE
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
# Nothing reads errno or floating-point exceptions, and keeping them stops loops being vectorised.
set_source_files_properties(array/cpu/arithmetic.cpp array/cpu/reduce.cpp array/cpu/scan.cpp
  array/primitives/sort/sort_row.cpp terrain/polynomial/row_loops.cpp structure/rmsd/loops.cpp
  ops/stitch/blend.cpp PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;-fopenmp-simd")
# Unless it is unrolled and vectorised, it is too slow even for the sanitizers' tests.
set_source_files_properties(terrain/polynomial/multi_double_matrix.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(structure/formats/cif_table.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)
set_source_files_properties(draw/font.cpp PROPERTIES OBJECT_DEPENDS ${FONT_FILE}
  COMPILE_OPTIONS -isystem${FREETYPE_INCLUDE_DIR_ft2build}
  COMPILE_DEFINITIONS INSPAN_FONT_FILE="${FONT_FILE}")
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS INSPAN_VERSION="${PROJECT_VERSION}")

# The example of an added operation replaces the catalog when it links. The other files that compile
# alone, here and below, would make their folders too slow to rebuild.
inspan_unity(inspan_engine PRECOMPILE ${INSPAN_COMMON_HEADERS}
  ALONE ops/catalog.cpp array/primitives/fft/host_transform.cpp array/cpu/avx512_maths.cpp
        array/cpu/vector_assembler.cpp structure/formats/pdb.cpp)

if(NOT SKBUILD)
  add_library(inspan SHARED $<TARGET_OBJECTS:inspan_engine> ${ffmpeg_objects})
  add_library(inspan::inspan ALIAS inspan)
  target_link_libraries(inspan PRIVATE inspan_engine)
  target_compile_features(inspan PUBLIC cxx_std_20)
  target_include_directories(inspan PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  set_target_properties(inspan PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

file(GLOB_RECURSE service_sources CONFIGURE_DEPENDS service/*.cpp)
add_library(inspan_service STATIC ${service_sources})
target_include_directories(inspan_service PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(inspan_service PUBLIC inspan_engine
  PRIVATE nlohmann_json::nlohmann_json ${SQLite3_LIBRARIES} OpenSSL::SSL)
target_include_directories(inspan_service SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
inspan_unity(inspan_service ALONE service/http.cpp)

file(GLOB storm_sources CONFIGURE_DEPENDS storm/*.cpp)
add_library(inspan_storm STATIC ${storm_sources})
target_link_libraries(inspan_storm PUBLIC inspan_service PRIVATE nlohmann_json::nlohmann_json)
inspan_unity(inspan_storm)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(inspan_commands OBJECT ${cli_sources})
target_link_libraries(inspan_commands PUBLIC inspan_storm PRIVATE CLI11::CLI11)
# It only declares flags, and CLI11 takes twice as long to optimise fully.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O1)
inspan_unity(inspan_commands)
if(SKBUILD)
  # packaging/wheel/launcher.c says why the program is a library here.
  add_library(inspan_program MODULE)
  target_link_libraries(inspan_program PRIVATE inspan_commands)
  set_target_properties(inspan_program PROPERTIES PREFIX "" OUTPUT_NAME program-${PROJECT_VERSION})
  add_executable(inspan_cli ../packaging/wheel/launcher.c)
  target_compile_definitions(inspan_cli PRIVATE PROGRAM_FILE="$<TARGET_FILE_NAME:inspan_program>")
  target_compile_options(inspan_cli PRIVATE -Wall -Wextra $<$<BOOL:${INSPAN_WERROR}>:-Werror>)
  target_link_libraries(inspan_cli PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
else()
  add_executable(inspan_cli)
  target_link_libraries(inspan_cli PRIVATE inspan_commands)
endif()
set_target_properties(inspan_cli PROPERTIES OUTPUT_NAME inspan)
