"""numpy.lib.stride_tricks, where xarray looks for its windows."""

from types import SimpleNamespace

from inspan.numpy._signals import sliding_window_view

__all__ = ["stride_tricks"]

stride_tricks = SimpleNamespace(
    sliding_window_view=sliding_window_view, __all__=["sliding_window_view"]
)
