#!/usr/bin/env python3
"""Runs a code object on an AMD GPU as a launch file says, and checks its results, as comber-sim does on the CPU.

It needs numpy and the HIP runtime, and not comber. It has never run against the real runtime.
"""

import argparse
import ctypes
import json
import sys
from pathlib import Path

import numpy as np

SCALARS = {f"{kind}{bits}": np.dtype(f"<{kind}{bits // 8}") for kind in "iuf" for bits in (16, 32, 64)}
SCALARS |= {"i8": np.dtype("i1"), "u8": np.dtype("u1")}


class Hip:
    """Calls the runtime's functions by name, and raises if one fails."""

    def __init__(self, library):
        self.library = ctypes.CDLL(library)
        self.library.hipGetErrorString.restype = ctypes.c_char_p

    def __call__(self, function, *args):
        if status := getattr(self.library, function)(*args):
            raise RuntimeError(f"{function}: {self.library.hipGetErrorString(status).decode()}")

    def new_handle(self, function, *args):
        handle = ctypes.c_void_p()
        self(function, ctypes.byref(handle), *args)
        return handle


def host_pointer(array):
    return array.ctypes.data_as(ctypes.c_void_p)


def argument_value(hip, argument, folder):
    """An array with the bytes that the kernel receives."""
    if "buffer" in argument:
        data = np.ascontiguousarray(np.load(folder / argument["buffer"]))
        device = hip.new_handle("hipMalloc", ctypes.c_size_t(max(data.nbytes, 1)))
        hip("hipMemcpyHtoD", device, host_pointer(data), ctypes.c_size_t(data.nbytes))
        return np.array(device.value, np.uint64)
    [(kind, value)] = argument.items()
    if kind == "null":
        return np.zeros(1, np.uint64)
    if kind == "bytes":
        return np.ascontiguousarray(np.load(folder / value))
    if kind not in SCALARS:
        raise ValueError(f"HIP cannot pass an argument of the kind `{kind}`")
    # An integer may be given as signed or as unsigned.
    return (
        np.array(value, SCALARS[kind]) if kind[0] == "f" else np.array(value % 2**64, np.uint64).astype(SCALARS[kind])
    )


def count_wrong(hip, argument, address, folder):
    expected = np.load(folder / argument["expect"])
    found = np.empty(expected.shape, expected.dtype)
    hip("hipMemcpyDtoH", host_pointer(found), ctypes.c_void_p(int(address)), ctypes.c_size_t(found.nbytes))
    if argument.get("as") == "bf16":
        found, expected = (
            (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32) for array in (found, expected)
        )
    rtol, atol = argument.get("rtol", 0), argument.get("atol", 0)
    if expected.dtype.kind in "fc" or rtol or atol:
        return np.count_nonzero(~np.isclose(found, expected, rtol, atol, equal_nan=True))
    return np.count_nonzero(found != expected)


def run(hip, code, launch, folder):
    """Returns the number of wrong values."""
    module = hip.new_handle("hipModuleLoadData", code)
    function = hip.new_handle("hipModuleGetFunction", module, launch["kernel"].encode())
    values = [argument_value(hip, argument, folder) for argument in launch["args"]]
    pointers = (ctypes.c_void_p * len(values))(*map(host_pointer, values))
    shape = [size for key in ("grid", "block") for size in [*launch[key], 1, 1][:3]]
    hip("hipModuleLaunchKernel", function, *shape, launch.get("dynamic_lds", 0), None, pointers, None)
    hip("hipDeviceSynchronize")
    checked = [
        (argument, value) for argument, value in zip(launch["args"], values, strict=True) if "expect" in argument
    ]
    return sum(count_wrong(hip, argument, address, folder) for argument, address in checked)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("object", type=Path, help="a linked code object for this machine's first GPU")
    parser.add_argument("launch", type=Path, help="a launch file, as comber-sim takes")
    parser.add_argument("--runtime", default="libamdhip64.so", help="the HIP runtime (default: %(default)s)")
    options = parser.parse_args()
    try:
        launch = json.loads(options.launch.read_bytes())
        wrong = run(Hip(options.runtime), options.object.read_bytes(), launch, options.launch.parent)
    except (OSError, ValueError, RuntimeError) as error:
        sys.exit(f"run_on_hip.py: error: {error}")
    if wrong:
        sys.exit(f"{launch['kernel']}: {wrong} values are wrong")
    print(f"{launch['kernel']}: all values as expected")


if __name__ == "__main__":
    main()
