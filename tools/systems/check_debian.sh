#!/bin/sh
# On a bare system, runs ./run demo, ./run test, or pip with only a compiler: SUITE demo|test|pip
# The suite "jammy" is Debian 12 under Ubuntu 22.04's name, so that ./run goes its way through conda.
set -eu
. tools/systems/bare_root.sh

name=$1-$2
if [ "$1" = jammy ]; then new_root bookworm "$name"; else new_root "$1" "$name"; fi
copy_checkout "$name"
if [ "$1" = jammy ]; then
  echo UBUNTU_CODENAME=jammy >>"$systems/$name/usr/lib/os-release"
  sed -i 's/libgdal30/libgdal32/; s/libtesseract4/libtesseract5/' "$systems/$name/inspan/tools/packages.sh"
fi
if [ "$2" != pip ]; then
  in_root "$name" /inspan/run "$2"
  exit
fi

# shellcheck disable=SC2016 # The shell inside expands them.
in_root "$name" env DEBIAN_FRONTEND=noninteractive sh -euc '
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends g++ ccache git python3-venv ca-certificates >/dev/null
  cd /inspan
  git init --quiet && git add . && git -c user.name=test -c user.email=test commit --quiet -m test
  python3 -m venv /venv
  if /venv/bin/pip install --quiet git+file:///inspan >/refusal 2>&1; then exit 1; fi
  command=$(head -n 20 /refusal | grep -o "apt-get install.*")
  $command -y -qq --no-install-recommends >/dev/null
  /venv/bin/pip install --quiet git+file:///inspan
  /venv/bin/inspan eval "sum(arange(100))" | grep 4950
  /venv/bin/python -c "import inspan; assert int(inspan.arange(100).sum()) == 4950"'
