"""CuPy's and PyTorch's times for the rows. This process does not load inspan."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from card.rows import Library, Row, array_rows, floats
from card.setting import Setting, median_of, wall_seconds


@dataclass(frozen=True)
class Peer:
    version: str
    library: Library
    to_card: Callable[[Any], Any]
    to_host: Callable[[Any], Any]
    new_event: Callable[[], Any]
    milliseconds_between: Callable[[Any, Any], float]

    def card_seconds(self, work: Callable[[], object]) -> float:
        def once() -> float:
            start, end = self.new_event(), self.new_event()
            start.record()
            work()
            end.record()
            end.synchronize()
            return self.milliseconds_between(start, end) / 1e3

        return median_of(once)


def _cupy(ordinal: int) -> Peer:
    import cupy

    def add_at(indices: Any, values: Any, rows: int) -> Any:
        # CuPy's atomics have no int64, and its unsigned ones give the same bits.
        values = values.view("uint64") if values.dtype == "int64" else values
        totals = cupy.zeros(rows, values.dtype)
        cupy.add.at(totals, indices, values)
        return totals

    cupy.cuda.Device(ordinal).use()
    library = Library(cupy, cupy.sort, add_at, cupy.argsort, cupy.fft.fft)
    timers = cupy.cuda.Event, cupy.cuda.get_elapsed_time
    return Peer(cupy.__version__, library, cupy.asarray, cupy.asnumpy, *timers)


def _torch(ordinal: int) -> Peer:
    import torch

    torch.cuda.set_device(ordinal)
    library = Library(
        torch,
        lambda x: torch.sort(x).values,
        lambda indices, values, rows: values.new_zeros(rows).index_add_(0, indices, values),
        lambda x: torch.argsort(x, stable=True),
        torch.fft.fft,
    )
    return Peer(
        torch.__version__,
        library,
        lambda array: torch.from_numpy(array).cuda(),
        lambda tensor: tensor.cpu().numpy(),
        lambda: torch.cuda.Event(enable_timing=True),
        lambda start, end: float(start.elapsed_time(end)),
    )


def _time_row(name: str, peer: Peer, row: Row, setting: Setting) -> None:
    inputs = row.inputs()
    resident = list(map(peer.to_card, inputs))
    on_card = peer.card_seconds(lambda: row.compute(peer.library, *resident))
    setting.leave(f"{name}, {row.name}, resident", on_card)
    whole = wall_seconds(
        lambda: peer.to_host(row.compute(peer.library, *map(peer.to_card, inputs)))
    )
    setting.leave(f"{name}, {row.name}, from the host", whole)


def _time_limits(peer: Peer, setting: Setting) -> None:
    side = 256 if setting.is_small else 8192
    matrix = peer.to_card(floats((side, side), 0))
    setting.leave("peer's bytes a second", 8 * side**2 / peer.card_seconds(lambda: matrix + 1))
    rate = 2 * side**3 / peer.card_seconds(lambda: matrix @ matrix)
    setting.leave("peer's operations a second", rate)


def run(name: str, setting: Setting) -> str | None:
    """Gives the reason if it is skipped."""
    if not setting.device.startswith("cuda:"):
        return "the device is not CUDA's"
    if importlib.util.find_spec(name) is None:
        return f"{name} is not installed"
    peer = {"cupy": _cupy, "torch": _torch}[name](int(setting.device.split(":")[1]))
    print(f"{name} {peer.version}. Its times are in the table.", flush=True)
    _time_limits(peer, setting)
    for row in array_rows(setting.is_small):
        if setting.wants(row.name):
            _time_row(name, peer, row, setting)
    return None
