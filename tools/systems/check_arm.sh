#!/bin/sh
# Builds for Arm64 with Debian 12's cross compiler, and runs the tests under qemu.
set -eu
. tools/systems/bare_root.sh

update-binfmts --enable qemu-aarch64
if [ ! -e "$systems/arm/ready" ]; then
  new_root bookworm arm
  copy_checkout arm
  # shellcheck disable=SC2016 # The shell inside expands them.
  in_root arm env DEBIAN_FRONTEND=noninteractive sh -euc '
    . /inspan/tools/packages.sh
    dpkg --add-architecture arm64
    apt-get update -qq
    for package in $headers $boost $libraries $tesseract libavformat-dev libswscale-dev \
      libgtest-dev libopencv-imgproc-dev python3 libpython3-dev; do
      # Some are the same for all processors, and the assembler of the JIT is only for x86-64.
      if apt-cache show "$package" | grep -q "^Architecture: all"; then
        set -- "$@" "$package"
      elif [ "$package" != libxbyak-dev ]; then
        set -- "$@" "$package:arm64"
      fi
    done
    apt-get install -y -qq --no-install-recommends g++-aarch64-linux-gnu cmake ninja-build ccache \
      tesseract-ocr-eng opencv-data "$@" >/dev/null
    touch /ready'
fi
# shellcheck disable=SC2046 # A word for each.
build/venv/bin/pip install --quiet --upgrade --only-binary :all: \
  --target "$systems/arm/usr/local/lib/python3.11/dist-packages" \
  --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --python-version 3.11 \
  $(grep -E '^(nanobind|numpy|pytest|pytest-xdist)==' requirements-dev.txt)
copy_checkout arm
mkdir -p "$systems/arm/inspan/build"
cp -a build/samples build/structures build/terrain "$systems/arm/inspan/build"

# shellcheck disable=SC2016
in_root arm sh -euc '
  cd /inspan
  cmake --preset dev --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_CROSSCOMPILING_EMULATOR=env -DPython_EXECUTABLE=/usr/bin/python3 >/dev/null
  ninja -C build -k 0 -j "$(nproc)" inspan_cli cpu_tests _native
  build/bin/cpu_tests --gtest_brief=1 --gtest_filter="-Pocl*:Oclgrind*:Cuda*:OtherOpencl*"
  sh build/python.sh -m pytest --numprocesses auto -k "not (pocl or split or jit or baseline)" \
    tests/array/test_elementwise.py tests/array/test_large_kernels.py tests/array/test_primitives.py \
    tests/array/test_random_graphs.py tests/array/test_reductions.py tests/array/test_shapes.py'
build/venv/bin/python tools/systems/compare_results.py build/bin/inspan \
  bwrap --bind "$systems/arm" / --dev /dev --proc /proc --chdir /inspan build/bin/inspan
