"""The plug-in, which Triton also imports by itself, as a back end: see `compiler` and `driver`."""

# Triton imports this package's modules as it starts, so it must not start halfway through one of them.
import triton  # noqa: F401
