"""The HIP script, against a stand-in for the runtime that keeps memory on the host and runs the simulator."""

import ctypes
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import comber

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts/run_on_hip.py"))
EXAMPLES = Path(__file__).parents[3] / "target-amdgpu/examples"


class SimulatedHip:
    def __init__(self):
        self.memory = {}

    def new_handle(self, function, *args):
        if function != "hipMalloc":
            return args
        buffer = np.zeros(args[0].value, np.uint8)
        self.memory[buffer.ctypes.data] = buffer
        return ctypes.c_void_p(buffer.ctypes.data)

    def __call__(self, function, *args):
        if function.startswith("hipMemcpy"):
            ctypes.memmove(args[0], args[1], args[2].value)
        elif function == "hipModuleLaunchKernel":
            self.launch(*args)

    def launch(self, function, *args):
        (code,), name = function
        *shape, _dynamic_lds, _stream, pointers, _extra = args
        buffers = [self.memory[ctypes.c_uint64.from_address(pointer).value] for pointer in pointers[:2]]
        scalars = [ctypes.string_at(pointer, 4) for pointer in pointers[2:]]
        comber.simulate(code, *buffers, *scalars, grid=shape[:3], block=shape[3:], kernel=name.decode())


@pytest.mark.parametrize(("count", "wrong"), [(100, 0), (90, 10)])
def test_it_counts_the_wrong_values(count, wrong):
    launch = json.loads((EXAMPLES / "saxpy.json").read_text())
    launch["args"][-1] = {"i32": count}
    code = comber.compile(EXAMPLES / "saxpy.ll", "gfx942").code
    assert SCRIPT["run"](SimulatedHip(), code, launch, EXAMPLES) == wrong
