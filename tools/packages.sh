# shellcheck shell=sh disable=SC2034
# What each system calls the packages that ./run needs, and how they are installed. To be sourced.

# A derivative, such as Mint or Pop!_OS, counts as the Ubuntu that it is made from.
# shellcheck disable=SC1091
release=$([ ! -r /etc/os-release ] || { . /etc/os-release && echo "${UBUNTU_CODENAME:-${VERSION_CODENAME:-}}"; })

tools="g++ cmake ninja-build ccache"
headers="libhwy-dev libfmt-dev nlohmann-json3-dev libcli11-dev opencl-c-headers libeigen3-dev
  libtomlplusplus-dev gemmi-dev tao-pegtl-dev libcurl4-openssl-dev"
[ "$(uname -m)" != x86_64 ] || headers="$headers libxbyak-dev"
libraries="zlib1g-dev libpng-dev libjpeg-dev libtiff-dev libpugixml-dev libsqlite3-dev libssl-dev
  libdeflate-dev libwebp-dev libfreetype-dev fonts-dejavu-core"
boost=libboost-dev
gdal="gdal-bin"
tesseract=libtesseract5
oclgrind="oclgrind liboclgrind-dev"
browser=chromium
jdk=default-jdk-headless
python=/usr/bin/python3 # The one that python3-dev belongs to.
[ -x $python ] || python=python3
from_conda=""
case $release in
  bookworm) boost=libboost1.81-dev gdal=libgdal32 ;;
  trixie) gdal=libgdal36 oclgrind="" ;;
  noble) gdal=libgdal34t64 browser="" ;; # Ubuntu's Chromium is a snap, which a container cannot run.
  jammy)
    # Its CMake, Python, libtiff and most of the headers are too old, so the wheels' serve.
    tools="g++-12 ccache python3-venv ca-certificates" headers="" libraries="" boost=""
    gdal=libgdal30 tesseract=libtesseract4 browser="" jdk=openjdk-17-jdk-headless
    from_conda="python3.11 libraries headers"
    python=$PWD/build/conda/python3.11/bin/python
    export CC=gcc-12 CXX=g++-12 PATH="$PWD/build/conda/python3.11/bin:$PATH"
    export CMAKE_PREFIX_PATH="$PWD/build/conda/libraries:$PWD/build/conda/headers"
    export CPLUS_INCLUDE_PATH="$PWD/build/conda/libraries/include:$PWD/build/conda/headers/include"
    JAVA_HOME=/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)
    export JAVA_HOME PATH="$JAVA_HOME/bin:$PATH"
    ;;
  *) oclgrind="" browser="" ;;
esac

build_packages="$tools $headers $boost $libraries libavformat-dev libswscale-dev opencv-data $gdal
  libheif1 liblapack3 bubblewrap $tesseract tesseract-ocr-eng"
test_packages="python3-dev python3-venv ca-certificates libgtest-dev libopencv-imgproc-dev
  ocl-icd-libopencl1 pocl-opencl-icd $oclgrind ffmpeg gdal-bin tm-align $browser openssl
  fonts-dejavu-core fonts-opendin fonts-roadgeek $jdk maven curl zsh fish"
compiler_packages="mesa-opencl-icd intel-opencl-icd clang-15 rocm-device-libs"
lint_packages="clang-format-19 clang-tidy-22 shellcheck git"

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# shellcheck disable=SC2048,SC2086 # The lists are split into words on purpose.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is neither Debian nor Ubuntu. Make sure that you have the equivalents of:" $*
    return
  fi
  missing=""
  for package in $*; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing with apt-get:$missing"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

# install_from_conda FILE SECTION...: needs only Python, and no root rights where that has venv.
install_from_conda() {
  installer=build/conda/installer
  if ! cmp -s packaging/requirements-conda.txt $installer/requirements.txt; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv ca-certificates
    python3 -m venv --clear $installer
    $installer/bin/pip install --quiet -r packaging/requirements-conda.txt || return
    cp packaging/requirements-conda.txt $installer/requirements.txt
  fi
  $installer/bin/python tools/conda.py "$@"
}

# shellcheck disable=SC2086
install_build_packages() {
  install_packages "$build_packages" "$@"
  [ -z "$from_conda" ] || install_from_conda packaging/conda.ini $from_conda
}
