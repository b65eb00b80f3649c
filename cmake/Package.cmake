set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The inspan project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A lazy array language, and operations for vision, terrain and proteins.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are opened on first need, and the program says which one it lacks.
set(optional opencv-data libavformat59 libswscale6 libgdal32 libtesseract5 tesseract-ocr-eng libcurl4
             ocl-icd-libopencl1 bubblewrap)
list(JOIN optional ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
include(CPack)
