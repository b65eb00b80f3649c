#!/bin/sh
# The body of ./run bundle.
set -eu

find_python() {
  for candidate in "${PYTHON:-python3.12}" "$HOME"/.pyenv/versions/3.12*/bin/python; do
    "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 12))' 2>/dev/null &&
      echo "$candidate" && return
  done
  micromamba create --yes --quiet --prefix "$PWD/build/bundle/python" --channel conda-forge python=3.12 >&2 &&
    echo build/bundle/python/bin/python
}

name=$(build/bin/inspan --version | tr ' ' -)-$(uname -m)
folder=build/bundle/$name
rm -rf "$folder"
for part in bin lib runtime cascades licences samples python/inspan tests/array tests/support; do
  mkdir -p "$folder/$part"
done
strip -o "$folder/bin/inspan" build/bin/inspan
cp packaging/bundle/* "$folder"
cp LICENSE "$folder/licences/inspan"
cp /usr/share/opencv4/haarcascades/*frontalface* /usr/share/opencv4/lbpcascades/*frontalface* \
  "$folder/cascades"
cp build/samples/building.jpg build/samples/vtest.avi "$folder/samples"
cp /usr/share/doc/opencv-data/copyright "$folder/licences/opencv"
cp /usr/share/doc/fonts-dejavu-core/copyright "$folder/licences/dejavu"

# The Python module, for the version that GPU machines have.
python=build/bundle/venv/bin/python
if [ ! -x $python ]; then
  base=$(find_python) || {
    echo "The bundle needs Python 3.12 with its headers: name it in PYTHON, or install micromamba." >&2
    exit 1
  }
  "$base" -m venv build/bundle/venv
fi
# shellcheck disable=SC2046 # A word for each.
$python -m pip install --quiet $(grep -E '^(nanobind|numpy|pytest|pytest-xdist)==' requirements-dev.txt)
cmake --preset release -B build/bundle/build --log-level=WARNING -DINSPAN_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/$python" >/dev/null
cmake --build build/bundle/build --target _native --parallel "$(nproc)"
module=$(echo build/bundle/build/python/inspan/_native.cpython-312*.so)
strip -o "$folder/python/inspan/$(basename "$module")" "$module"
cp python/inspan/*.py "$folder/python/inspan"
mkdir "$folder/python/card"
cp bench/card/*.py "$folder/python/card"
for name_of_test in elementwise large_kernels primitives random_graphs reductions shapes; do
  cp "tests/array/test_$name_of_test.py" "$folder/tests/array"
done
cp tests/support/arrays.py "$folder/tests/support"
# To make variants from.
mkdir "$folder/kernels"
(cd src && find . -name '*.cl' -exec cp --parents {} "../$folder/kernels" \;)

# Debian's OpenCL loader also finds the drivers of a machine that has none.
opencl=$(dpkg -L ocl-icd-libopencl1 | grep 'libOpenCL.so.1$')
for library in $(ldd build/bin/inspan "$module" | grep -o '\s/[^ ]*' | sort -u) "$opencl"; do
  # dpkg may know it without /usr, and a cross compiler's has the same name in another folder.
  file=$(readlink -f "$library")
  package=$(dpkg -S "*${file#/usr}" | grep -v '^diversion' | head -n 1)
  package=${package%%:*}
  case $package/$(basename "$library") in
    libc6/ld-*) place=runtime/ld.so ;;
    libc6/* | libstdc++6/* | libgcc-s1/*) place=runtime ;;
    *) place=lib ;;
  esac
  cp -L "$library" "$folder/$place"
  cp -L "/usr/share/doc/$package/copyright" "$folder/licences/$package"
done
# Older drivers ask for these, which the C library has since taken in.
for library in $(dpkg -L libc6 | grep -E '/lib(dl|pthread|rt|util|mvec)\.so\.[0-9]$'); do
  cp -L "$library" "$folder/runtime"
done

# For a machine with no NVRTC of its own. This small one serves the drivers of CUDA 12 and 13 alike.
nvrtc=build/bundle/nvrtc-12.1
if [ ! -d $nvrtc ]; then
  echo "Fetching NVRTC, 24 MB: PyPI's nvidia-cuda-nvrtc-cu12"
  $python -m pip install --quiet --target $nvrtc nvidia-cuda-nvrtc-cu12==12.1.105
fi
cp $nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12 $nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.1 \
  "$folder/lib"
find $nvrtc -iname 'licen[cs]e*.txt' -exec cp {} "$folder/licences/nvrtc" \;

mkdir -p dist
tar --create --directory build/bundle --owner 0 --group 0 "$name" |
  xz --threads 0 --x86 --lzma2=preset=6 >"dist/$name.tar.xz"
echo "$PWD/dist/$name.tar.xz: $(($(wc -c <"dist/$name.tar.xz") / 1000000)) MB"
