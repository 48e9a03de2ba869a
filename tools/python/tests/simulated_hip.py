"""A stand-in for the HIP runtime, which keeps memory on the host and runs the simulator."""

import ctypes
import os
import re
import time

import numpy as np

import comber

# An argument's size and kind in the MessagePack of a code object's metadata.
SIZE = re.compile(rb"\xa5\.size\xcc?(.)", re.DOTALL)
KIND = re.compile(rb"\xab\.value_kind.(global_buffer|by_value|hidden)", re.DOTALL)
FAULT_EXIT_CODE = 134


class SimulatedHip:
    """`faults` gives, by a kernel's name, what goes wrong with it: `idle`, `error`, `crash` or `hang`."""

    def __init__(self, gpu="gfx942:sramecc+:xnack-", faults=None):
        self.gpu = gpu
        self.faults = faults or {}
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
        elif function == "hipFree":
            del self.memory[args[0].value]
        elif function == "hipGetDeviceProperties":
            args[0].raw = b"A stand-in".ljust(400, b"\0") + self.gpu.encode()
        elif function == "hipModuleLaunchKernel":
            self.launch(*args)

    def launch(self, function, *args):
        (code,), name = function
        *shape, _dynamic_lds, _stream, pointers, _extra = args
        match self.faults.get(name.decode()):
            case "idle":
                return
            case "error":
                raise RuntimeError("hipModuleLaunchKernel: out of memory")
            case "crash":
                os._exit(FAULT_EXIT_CODE)
            case "hang":
                time.sleep(3600)
        values = []
        # The hidden arguments come last, and have no pointers.
        for pointer, size, kind in zip(pointers, SIZE.findall(code), KIND.findall(code), strict=False):
            if kind == b"global_buffer":
                values.append(self.memory[ctypes.c_uint64.from_address(pointer).value])
            else:
                values.append(ctypes.string_at(pointer, ord(size)))
        comber.simulate(code, *values, grid=shape[:3], block=shape[3:], kernel=name.decode())
