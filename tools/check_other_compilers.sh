#!/bin/sh
# Runs the conformance suite on Intel's OpenCL runtime and on Mesa's rusticl, and looks for spills in
# the machine code for AMD's and Intel's cards. ./run test --all installs what this needs.
set -eu
folder=$PWD/build/compilers
export INSPAN_CUDA_LIBRARY=absent INSPAN_CONFIG=/dev/null INSPAN_POLICY=
export INSPAN_TOKEN_DIR="$folder" INSPAN_CACHE_DIR="$folder/cache"

if [ ! -e "$folder/intel/lib/libintelocl.so" ]; then
  echo "Installing Intel's OpenCL runtime, 700 MB, into build/compilers"
  build/venv/bin/python -m venv "$folder/intel"
  "$folder/intel/bin/pip" install --quiet intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1
fi

conform_on() {
  echo "== $1"
  mkdir -p "$folder/vendors"
  echo "$1" >"$folder/vendors/only.icd"
  shift
  env OCL_ICD_VENDORS="$folder/vendors" "$@" \
    build/bin/inspan_tests --gtest_filter='OtherOpencl*' --gtest_brief=1
}

# The tests link OpenCV, whose older TBB would otherwise serve the runtime too.
conform_on "$folder/intel/lib/libintelocl.so" LD_PRELOAD="$folder/intel/lib/libtbb.so.12"
conform_on libRusticlOpenCL.so.1 LP_CL=1 RUSTICL_ENABLE=llvmpipe,swrast

INSPAN_CUBLAS_LIBRARY=none INSPAN_CUFFT_LIBRARY=none INSPAN_CUSOLVER_LIBRARY=none \
  build/bin/shape_tests --gtest_filter='OtherMachineCode*' --gtest_brief=1
