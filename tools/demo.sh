#!/bin/sh
# The body of ./run demo.
set -eu
inspan=build/bin/inspan
pictures=build/demo
mkdir -p $pictures

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show $inspan devices
show $inspan hough build/samples/sudoku.png --picture $pictures/sudoku.png
show $inspan hough build/samples/building.jpg --angles 720 --picture $pictures/building.png \
  --accumulator $pictures/building-votes.png
printf '\nThe pictures are in %s/%s\n' "$PWD" $pictures
