set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # For libraries from conda.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# With a base folder, checkouts in different places share their cached objects. Precompiled
# headers are cached only with that sloppiness, and only if it knows that "c++" is GCC.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND CMAKE_CXX_COMPILER_LAUNCHER CCACHE_COMPILERTYPE=gcc)
  endif()
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

if(INSPAN_SANITIZE)
  add_compile_options(-fsanitize=${INSPAN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${INSPAN_SANITIZE})
endif()

# Other compilers warn of other things, which must not stop a user's build.
if(NOT (CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.2\\." AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64))
  set(INSPAN_WERROR OFF)
endif()

# For the project's own code. Exact results need each multiplication and addition rounded alone.
# On Arm a char would be unsigned.
add_library(inspan_flags INTERFACE)
target_compile_options(inspan_flags INTERFACE
  -ffp-contract=off -fsigned-char -Wall -Wextra -Wpedantic -Wshadow -Wconversion
  $<$<BOOL:${INSPAN_WERROR}>:-Werror>
  # GCC 12 reports these inside std::string and its own intrinsics (its bugs 105329 and 105593).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds
                         -Wno-maybe-uninitialized>
  # Arm's notes on how GCC 10 passed arguments.
  -Wno-psabi
  # In kB. Not collecting its garbage saves GCC a tenth of its time.
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=800000>)
