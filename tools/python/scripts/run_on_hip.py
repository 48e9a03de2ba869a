#!/usr/bin/env python3
"""Runs a code object on an AMD GPU as a launch file says, and checks its results, as comber-sim does on the CPU.

It needs numpy and the HIP runtime, and not comber. It has never run against the real runtime.
"""

import argparse
import ctypes
import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]

INTEGERS = {"i8": "i1", "i16": "<i2", "i32": "<i4", "i64": "<i8", "u8": "u1", "u16": "<u2", "u32": "<u4", "u64": "<u8"}
FLOATS = {"f16": "<f2", "f32": "<f4", "f64": "<f8"}

HIP_LIMIT_STACK_SIZE = 0
# More than any version's `hipDeviceProp_t` takes.
PROPERTIES_BYTES = 8192


class Hip:
    """Calls the runtime's functions by name, and raises if one fails."""

    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        self.library.hipGetErrorString.restype = ctypes.c_char_p

    def __call__(self, function: str, *args: object) -> None:
        status = getattr(self.library, function)(*args)
        if status:
            raise RuntimeError(f"{function}: {self.library.hipGetErrorString(status).decode()}")

    def new_handle(self, function: str, *args: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self(function, ctypes.byref(handle), *args)
        return handle


def target_id(hip: Hip) -> str:
    """The first GPU's processor with its settings, such as `gfx942:sramecc+:xnack-`."""
    properties = ctypes.create_string_buffer(PROPERTIES_BYTES)
    hip("hipGetDeviceProperties", properties, 0)
    # The name's place in the structure differs between versions of the runtime.
    found = re.search(rb"gfx[0-9a-f]+(:[a-z]+[+-])*(?=\0)", properties.raw)
    if not found:
        raise RuntimeError("the first device is no AMD GPU")
    return found[0].decode()


def host_pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    return array.ctypes.data_as(ctypes.c_void_p)


def argument_value(hip: Hip, argument: Json, folder: Path) -> NDArray[Any]:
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
    if kind in FLOATS:
        return np.array(value, FLOATS[kind])
    if kind in INTEGERS:
        # An integer may be given as signed or as unsigned.
        return np.array(value % 2**64, np.uint64).astype(INTEGERS[kind])
    raise ValueError(f"HIP cannot pass an argument of the kind `{kind}`")


def from_bfloat16(array: NDArray[Any]) -> NDArray[np.float32]:
    """A bfloat16 is the high half of the float of the same value."""
    words = array.view(np.uint16).astype(np.uint32) << 16
    return words.view(np.float32)


def count_wrong(hip: Hip, argument: Json, address: int, folder: Path) -> int:
    expected = np.load(folder / argument["expect"])
    found = np.empty(expected.shape, expected.dtype)
    hip("hipMemcpyDtoH", host_pointer(found), ctypes.c_void_p(address), ctypes.c_size_t(found.nbytes))
    if argument.get("as") == "bf16":
        found = from_bfloat16(found)
        expected = from_bfloat16(expected)
    rtol = argument.get("rtol", 0)
    atol = argument.get("atol", 0)
    if np.issubdtype(expected.dtype, np.inexact) or rtol or atol:
        return int(np.count_nonzero(~np.isclose(found, expected, rtol, atol, equal_nan=True)))
    return int(np.count_nonzero(found != expected))


def three_sizes(sizes: list[int]) -> list[int]:
    return [*sizes, 1, 1][:3]


def run(hip: Hip, code: bytes, launch: Json, folder: Path) -> int:
    """Returns the number of wrong values."""
    if "dynamic_stack" in launch:
        hip("hipDeviceSetLimit", HIP_LIMIT_STACK_SIZE, ctypes.c_size_t(launch["dynamic_stack"]))
    module = hip.new_handle("hipModuleLoadData", code)
    function = hip.new_handle("hipModuleGetFunction", module, launch["kernel"].encode())
    values = [argument_value(hip, argument, folder) for argument in launch["args"]]
    pointers = (ctypes.c_void_p * len(values))(*map(host_pointer, values))
    shape = three_sizes(launch["grid"]) + three_sizes(launch["block"])
    hip("hipModuleLaunchKernel", function, *shape, launch.get("dynamic_lds", 0), None, pointers, None)
    hip("hipDeviceSynchronize")
    wrong = 0
    for argument, value in zip(launch["args"], values, strict=True):
        if "expect" in argument:
            wrong += count_wrong(hip, argument, int(value), folder)
        if "buffer" in argument:
            hip("hipFree", ctypes.c_void_p(int(value)))
    hip("hipModuleUnload", module)
    return wrong


def main() -> None:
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
