#!/bin/sh
# The body of ./run bundle.
set -eu
name=$(build/bin/inspan --version | tr ' ' -)-$(uname -m)
folder=build/bundle/$name
rm -rf "$folder"
mkdir -p "$folder/bin" "$folder/lib" "$folder/runtime" "$folder/cascades" "$folder/licences"
strip -o "$folder/bin/inspan" build/bin/inspan
cp packaging/bundle/* "$folder"
cp LICENSE "$folder/licences/inspan"
cp /usr/share/opencv4/haarcascades/*frontalface* /usr/share/opencv4/lbpcascades/*frontalface* \
  "$folder/cascades"

# Debian's OpenCL loader also finds the drivers of a machine that has none.
opencl=$(dpkg -L ocl-icd-libopencl1 | grep 'libOpenCL.so.1$')
for library in $(ldd build/bin/inspan | grep -o '/[^ ]*') "$opencl"; do
  package=$(dpkg -S "*/$(basename "$(readlink -f "$library")")" | grep -v '^diversion' | head -n 1)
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

# NVRTC 12 serves the drivers of CUDA 12 and 13 alike.
nvrtc=build/bundle/nvrtc
if [ ! -d $nvrtc ]; then
  echo "Fetching NVRTC, 90 MB: PyPI's nvidia-cuda-nvrtc-cu12"
  python3 -m venv build/bundle/venv
  build/bundle/venv/bin/pip install --quiet --target $nvrtc nvidia-cuda-nvrtc-cu12==12.9.86
fi
cp $nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc.so.12 $nvrtc/nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.9 \
  "$folder/lib"
find $nvrtc -iname 'licen[cs]e*.txt' -exec cp {} "$folder/licences/nvrtc" \;

mkdir -p dist
tar --create --directory build/bundle --owner 0 --group 0 "$name" |
  xz --threads 0 --x86 --lzma2=preset=6 >"dist/$name.tar.xz"
echo "$PWD/dist/$name.tar.xz: $(($(wc -c <"dist/$name.tar.xz") / 1000000)) MB"
