"""Arrays to and from CuPy and PyTorch on the card: checked on their own streams, and timed."""

import importlib
from functools import partial
from typing import Any

import numpy as np

import inspan
from card.rows import floats
from card.setting import Setting, milliseconds, print_heading, print_row, wall_seconds


def _check(peer: Any, setting: Setting) -> None:
    is_torch = peer.__name__ == "torch"
    ordinal = int(setting.device.split(":")[1])
    peer.cuda.set_device(ordinal) if is_torch else peer.cuda.Device(ordinal).use()
    values = floats((4096, 4096), 0)
    given = peer.as_tensor(values, device="cuda") if is_torch else peer.asarray(values)
    side = peer.cuda.stream(peer.cuda.Stream()) if is_torch else peer.cuda.Stream(non_blocking=True)

    def there_and_back(copy: bool) -> Any:
        result = peer.from_dlpack(inspan.from_dlpack((given * 2).T, copy=copy) + 1) * 3
        float(result[0, 0])
        return result

    for copy in True, False:
        float(given[0, 0])
        with side:
            on_side_stream = there_and_back(copy)
        for result in on_side_stream, there_and_back(copy):
            back = result.cpu().numpy() if is_torch else result.get()
            np.testing.assert_array_equal(back, ((values * 2).T + 1) * 3)
        seconds = wall_seconds(partial(there_and_back, copy))
        print_row(peer.__name__, "copied" if copy else "borrowed", milliseconds(seconds))
    if not is_torch:
        np.testing.assert_array_equal(peer.asarray(inspan.asarray(given) * 2).get(), values * 2)


def run(names: list[str], setting: Setting) -> None:
    print_heading("peer", "64 MiB there and back, with three maps", "ms")
    with inspan.using(setting.device):
        for name in names:
            _check(importlib.import_module(name), setting)
