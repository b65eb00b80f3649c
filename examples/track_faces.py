"""Usage: track_faces.py VIDEO ANNOTATED_VIDEO"""

import sys

import inspan


def show(track: inspan.Track) -> None:
    print(f"{track.first_time:.2f} to {track.last_time:.2f} s: {track.count} frames")


inspan.detect(sys.argv[1], cascade="face", min_size=60, picture=sys.argv[2], on_track=show)
