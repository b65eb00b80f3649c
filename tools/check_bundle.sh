#!/bin/sh
# Unpacks the bundle somewhere else, and runs all of it on PoCL.
set -eu
archive=dist/$(build/bin/inspan --version | tr ' ' -)-$(uname -m).tar.xz
[ "$(wc -c <"$archive")" -lt 40000000 ] || { echo "$archive is over 40 MB" >&2 && exit 1; }
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar --extract --file "$archive" --directory "$folder" --strip-components 1
export PYTHON="$PWD/build/bundle/venv/bin/python" POCL_CACHE_DIR="$PWD/build/pocl-cache"
export OCL_ICD_VENDORS="$PWD/build/tests/pocl" INSPAN_CUDA_LIBRARY=absent INSPAN_TOKEN_DIR="$folder"
cd "$folder"
# In lib/ they would take the place of the machine's own, which its drivers need.
ls runtime/libc.so.6 runtime/libm.so.6 runtime/libstdc++.so.6 runtime/libgcc_s.so.1 >/dev/null

if ./benchmark --out refused 2>refusal || ! grep -q "No card works" refusal; then
  echo "The bundle did not fail without a card" >&2
  exit 1
fi

# PoCL's compiler is many times slower than NVRTC.
./benchmark --out all --device opencl:0 --small --patience 20 || { cat all/report.md && exit 1; }
cat all/report.md

mkdir -p variants/narrow
echo 64 >variants/narrow/stage_grey.threads
cp kernels/array/fused/map.cl variants/narrow
./benchmark --out tuned --device opencl:0 --small --patience 20 --kernels variants --rows map
[ "$(grep -c '^| map | [0-9]' tuned/report.md)" = 2 ]
