#!/bin/sh
# The body of ./run lint.
set -eu
tools=build/venv/bin

git ls-files -z -co --exclude-standard '*.cpp' '*.h' '*.cl' |
  xargs -0 clang-format-19 --dry-run --Werror
shellcheck run .ci/run tools/*.sh
$tools/ruff format --check
$tools/ruff check
$tools/mypy
$tools/python tools/check_layers.py .
$tools/python tools/tidy.py build
