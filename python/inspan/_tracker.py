import numpy as np

from inspan import _native
from inspan._errors import Error
from inspan._operations import DetectedFrame, Track


class Tracker:
    """Joins frames' boxes into tracks, as detect does with the parameters of the same names.

    The tracks are the same in whatever order the frames are added, and however often.
    """

    def __init__(self, max_gap: float = 1.0, min_length: int = 3, min_overlap: float = 0.3) -> None:
        try:
            self._tracker = _native.Tracker(max_gap, min_length, min_overlap)
        except TypeError:
            raise Error("max_gap and min_overlap must be numbers, and min_length whole") from None

    def add(self, frame: DetectedFrame) -> None:
        """A frame whose index was added or settled before is ignored."""
        try:
            columns = (
                np.asarray(each).tolist() for each in (frame.boxes, frame.scores, frame.votes)
            )
            labels = getattr(frame, "labels", None) or [""] * len(frame.scores)
            seen = list(zip(*columns, labels, strict=True))
            self._tracker.add(frame.index, frame.time, seen, bool(frame.cut))
        except Error:
            raise
        except (TypeError, ValueError):
            raise Error(
                "a frame needs a whole index, a time, and for each box four whole numbers, a score "
                "and its votes"
            ) from None

    def settle(self, below_index: int) -> list[Track]:
        """Declares that no new frame will come below this index; returns the tracks that ended."""
        return [Track(*fields) for fields in self._tracker.settle(below_index)]

    def finish(self) -> list[Track]:
        """Settles everything, and returns the tracks that settle has not."""
        return [Track(*fields) for fields in self._tracker.finish()]
