#!/bin/sh
# The body of ./run test --systems, after the ordinary build and the wheels. Needs root.
set -eu
. tools/packages.sh
install_from_conda tools/systems/conda.ini

sh tools/systems/check_wheel.sh
sh tools/systems/check_libraries.sh
sh tools/systems/check_conda.sh
sh tools/systems/check_arm.sh
for suite in trixie bookworm; do
  for command in demo test pip; do sh tools/systems/check_debian.sh $suite $command; done
done
sh tools/systems/check_debian.sh jammy test
