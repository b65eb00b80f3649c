#!/bin/sh
# Installs the wheels of dist/ as an ordinary user of systems that have Python and nothing else, and
# then with the libraries of conda and of the extras.
set -eu
. tools/systems/bare_root.sh

[ -z "$(find dist -name '*.whl' -size +30000000c)" ] || { echo "A wheel is over 30 MB" >&2 && exit 1; }

for wheel in dist/*.whl; do
  rm -rf "$systems/unpacked"
  python3 -m zipfile --extract "$wheel" "$systems/unpacked"
  if readelf --dynamic "$systems"/unpacked/*.data/scripts/* "$systems"/unpacked/inspan*/*.so* |
    grep -E 'PATH.*(\[|:)/'; then
    echo "$wheel looks for libraries in a folder of this machine" >&2 && exit 1
  fi
done

for suite in bookworm trixie; do
  new_root $suite user
  in_root user env DEBIAN_FRONTEND=noninteractive sh -c \
    'apt-get update -qq && apt-get install -y -qq --no-install-recommends python3-venv ca-certificates' >/dev/null
  mkdir "$systems/user/data"
  cp -a dist/*.whl build/samples build/structures tools/systems/try_wheel.py "$systems/user/data"
  # shellcheck disable=SC2016 # The shell inside expands them.
  in_root user setpriv --reuid 1000 --regid 1000 --clear-groups env HOME=/tmp sh -euc '
    cd /tmp
    python3 -m venv "my [venv]"
    cd "my [venv]/bin"
    case $(./python -V) in *3.11*) tag=cp311 ;; *) tag=abi3 ;; esac
    wheel=$(echo /data/*-$tag-manylinux*.whl)
    ./python -m pip install --quiet "$wheel"
    ./python /data/try_wheel.py /data
    ./python -m pip install --quiet "$wheel[video,terrain]"
    ./python /data/try_wheel.py /data FFmpeg GDAL LASzip'
done

# Not activated, which is how a notebook's kernel or a service runs them.
for pair in oldest:cp311 newest:abi3; do
  prefix=$PWD/build/conda/${pair%:*}
  mkdir -p "$systems/user$prefix"
  "$prefix/bin/python" -m pip install --quiet --root-user-action ignore --force-reinstall \
    dist/*-"${pair#*:}"-manylinux*.whl
  in_root user --bind "$prefix" "$prefix" "$prefix/bin/python" /data/try_wheel.py /data \
    FFmpeg GDAL Tesseract sandbox
done
