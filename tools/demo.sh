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
show $inspan detect build/samples/Megamind.avi --cascade face_alt2 --min-size 60 \
  --picture $pictures/faces.mp4
show $inspan card build/samples/pca_test1.jpg --picture $pictures/panel.png
(cd build/terrain && cmake -E tar xf jacksboro_fault_dem.npz elevation.npy)
show $inspan trend build/terrain/elevation.npy --degree 2,6,20 --picture $pictures/terrain.png
show $inspan rmsd build/structures/2sdf.pdb.gz --all-pairs --picture $pictures/rmsd.png
show $inspan index build/structures --out $pictures/proteins.index --replace
show $inspan search build/structures/cytochromes/d1cih__.pdb.gz $pictures/proteins.index --top 12 \
  --picture $pictures/relatives.png
show $inspan eval 'grey = mean(float32(a), axis=2)
  uint8(clip(3 * hypot(shift(grey, 1, 0) - grey, shift(grey, 1, 1) - grey), 0, 255))' \
  a=build/samples/fruits.jpg --out $pictures/fruits-slope.png
printf '\nThe pictures are in %s/%s\n' "$PWD" $pictures
