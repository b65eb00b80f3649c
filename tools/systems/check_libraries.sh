#!/bin/sh
# Runs the tests of file formats and plates on one wheel, with each version of their libraries.
set -eu
conda=$PWD/build/conda
folder=$PWD/build/systems/wheel
rm -rf "$folder"
build/venv/bin/pip install --quiet --no-deps --target "$folder" dist/*-cp311-manylinux*.whl
ln -s "$PWD/build/tests" "$folder/tests"

# This Python is the system's, whose C++ library and OpenSSL are too old for conda's libraries.
cat >"$folder/sitecustomize.py" <<EOF
import ctypes
for name in "libstdc++.so.6", "libssl.so.3":
    ctypes.CDLL("$conda/newest/lib/" + name)
EOF

pytest() {
  PYTHONPATH=$folder INSPAN_BUILD_DIR=$folder \
    build/venv/bin/python -m pytest --quiet --numprocesses auto --maxprocesses 4 "$@"
}

# The libraries that the wheel holds are not the system's either.
pytest tests/image tests/io tests/structure

[ $# != 0 ] || set -- oldest video5 video6 video7 video8 newest video9
for name in "$@"; do
  echo "== $name"
  (
    export INSPAN_FFMPEG_DIR="$conda/$name/lib"
    case $name in
      video*) pytest tests/video ;;
      *)
        INSPAN_GDAL_LIBRARY=$(echo "$conda/$name"/lib/libgdal.so.??)
        INSPAN_TESSERACT_LIBRARY=$(echo "$conda/$name"/lib/libtesseract.so.?)
        export INSPAN_GDAL_LIBRARY INSPAN_TESSERACT_LIBRARY
        pytest tests/video tests/terrain tests/ops/plates
        ;;
    esac
  )
done
