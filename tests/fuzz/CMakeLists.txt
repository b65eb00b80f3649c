# Clang compiles the parsers again, for libFuzzer's coverage. The rest comes from the preset dev.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB parser_sources RELATIVE ${src} ${src}/io/structure/*.cpp ${src}/array/text/*.cpp)
list(REMOVE_ITEM parser_sources io/structure/cif_table.cpp io/structure/write.cpp)
foreach(stem IN ITEMS core/text io/bmp io/gzip io/json_tree io/npy io/orientation io/pair_table
    io/plain_png io/png io/pnm io/samples io/tiff io/tiff_file io/terrain/open
    io/terrain/point_layout io/terrain/point_text ops/operation ops/detect/cascade_xml
    ops/kernel/entry_point ops/kernel/signature ops/kernel/user_kernel ops/plates/spelling
    ops/search/index_reader ops/search/shortlist ops/structure/ensemble ops/structure/selection
    ops/trend/documents remote/answer remote/form schedule/tokens/config_file
    schedule/tokens/policy service/http_messages service/order service/routes/tensors_in)
  list(APPEND parser_sources ${stem}.cpp)
endforeach()
list(TRANSFORM parser_sources PREPEND ${src}/)

add_executable(fuzz libfuzzer.cpp parsers.cpp ${parser_sources})
target_include_directories(fuzz PRIVATE
  $<TARGET_PROPERTY:inspan_engine,INCLUDE_DIRECTORIES> ${PROJECT_SOURCE_DIR}/tests)
set(built ${PROJECT_SOURCE_DIR}/build/src)
target_link_libraries(fuzz PRIVATE ${built}/libinspan_service.a ${built}/libinspan_engine.a
  $<TARGET_PROPERTY:inspan_engine,LINK_LIBRARIES> SQLite::SQLite3 OpenSSL::SSL -fsanitize=fuzzer)
# This Clang mangles one of fmt's templates otherwise than the GCC that built that library.
set_source_files_properties(libfuzzer.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
