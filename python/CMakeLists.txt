execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(_native ${abi} NB_SUPPRESS_WARNINGS NOSTRIP NOMINSIZE
                    native.cpp arguments.cpp array_object.cpp array_slots.cpp arrays.cpp
                    buffers.cpp cards.cpp conversions.cpp detection.cpp gil.cpp kernels.cpp
                    python_context.cpp remote.cpp)
target_link_libraries(_native PRIVATE inspan_engine)
target_link_options(_native PRIVATE LINKER:--wrap=__cxa_atexit)  # See gil.cpp.
inspan_unity(_native)

# Makes the package importable from the build folder: sh BUILD/python.sh ARGUMENTS
set(package ${PROJECT_BINARY_DIR}/python/inspan)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/numpy ${package}/spark)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/inspan inspan/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/inspan/${module} ${package}/${module} SYMBOLIC)
endforeach()

set(preload "")
if(INSPAN_SANITIZE MATCHES address)
  foreach(library IN ITEMS libasan.so libstdc++.so)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(APPEND preload "${path} ")
  endforeach()
endif()
configure_file(python.sh.in ${PROJECT_BINARY_DIR}/python.sh @ONLY)
