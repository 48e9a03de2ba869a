"""The real tinygrad compiles through comber, for a device whose programs run on the simulator."""

import functools
import pickle

import numpy as np
import pytest
from tinygrad import Context, Device, Tensor, dtypes
from tinygrad.device import CompileError, Program
from tinygrad.runtime.autogen import amdgpu_kd, hsa
from tinygrad.runtime.support import compiler_llvm
from tinygrad.runtime.support.elf import elf_loader
from tinygrad.uop.ops import Ops, UOp

import comber
import comber.tinygrad

R_AMDGPU_REL64 = 5
# The loader supplies nothing else in user SGPRs.
ALLOWED_PROPERTIES = (
    hsa.AMD_KERNEL_CODE_PROPERTIES_ENABLE_SGPR_KERNARG_SEGMENT_PTR
    | hsa.AMD_KERNEL_CODE_PROPERTIES_ENABLE_SGPR_DISPATCH_PTR
    | hsa.AMD_KERNEL_CODE_PROPERTIES_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER
)
WAVE32 = 1 << 10


def check_loader_rules(code, explicit_bytes):
    """Follows tinygrad's `AMDProgram`, and returns the code that it would start."""
    image, sections, relocations = elf_loader(code)
    [rodata] = [section for section in sections if section.name == ".rodata"]
    [text] = [section for section in sections if section.name == ".text"]
    for offset, symbol, kind, addend in relocations:
        assert kind == R_AMDGPU_REL64
        image[offset : offset + 8] = (symbol - offset + addend).to_bytes(8, "little", signed=True)
    descriptor = amdgpu_kd.llvm_amdhsa_kernel_descriptor_t.from_buffer_copy(bytes(image[rodata.header.sh_addr :]))
    entry = rodata.header.sh_addr + descriptor.kernel_code_entry_byte_offset
    # A function that the source exports may come before the kernel.
    assert 0 <= entry - text.header.sh_addr < len(text.content)
    assert entry % 256 == 0 and rodata.header.sh_addr % 64 == 0
    assert descriptor.kernel_code_properties & ~WAVE32 & ~ALLOWED_PROPERTIES == 0
    assert descriptor.kernarg_size == explicit_bytes, "the loader fills no hidden argument"
    return text.content


class SimulatedProgram(Program):
    def __init__(self, sources, device, binary):
        self.object = binary.lib
        # The simulator takes a linked object, so the source is compiled again, and the code must be the same.
        source = sources[binary.lib]
        self.linked = comber.compile(source, device.compiler.arch, features="+cumode")

    def __call__(self, *buffers, global_size=(1,), local_size=(1,), vals=(), **_):
        assert check_loader_rules(self.object, 8 * len(buffers) + 4 * len(vals)) in self.linked.code
        args = [np.frombuffer(buffer, np.uint8) for buffer in buffers] + [np.int32(value) for value in vals]
        comber.simulate(self.linked, *args, grid=global_size, block=local_size or 1)


@pytest.fixture
def sources(cpu, monkeypatch):
    """Runs tensors on the simulator, with no LLVM, and gives the source of each object that comber compiled."""
    sources = {}
    to_elf = UOp.to_elf

    def record(program):
        binary = to_elf(program)
        sources[binary.lib] = next(part.arg for part in program.src if part.op is Ops.SOURCE)
        return binary

    monkeypatch.setattr(UOp, "to_elf", record)
    monkeypatch.setattr(compiler_llvm, "llvm", None)
    with Context(DEV=f"PYTHON::{cpu}"):
        comber.tinygrad.install("PYTHON")
        Device["PYTHON"].runtime_t = functools.partial(SimulatedProgram, sources)
        yield sources
    assert sources


def test_softmax(sources, random):
    scores = random(8, 300)
    expected = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    np.testing.assert_allclose(Tensor(scores).softmax().numpy(), expected, rtol=1e-5)


def test_matmul_on_the_matrix_cores(sources, random):
    left = random(64, 64, dtype=np.float16)
    right = random(64, 64, dtype=np.float16)
    product = Tensor(left).matmul(Tensor(right), dtype=dtypes.float).numpy()
    np.testing.assert_allclose(product, left.astype(np.float64) @ right.astype(np.float64), atol=1e-4)
    assert any("mfma" in source or "wmma" in source for source in sources.values())


def check_matmul_of(narrow, random):
    # Every format holds these integers exactly.
    left = np.round(2 * random(32, 128))
    right = np.round(2 * random(128, 32))
    product = Tensor(left).cast(narrow).realize().matmul(Tensor(right).cast(narrow).realize(), dtype=dtypes.float)
    np.testing.assert_array_equal(product.numpy(), left @ right)


def test_matmul_of_bfloat16(sources, random):
    check_matmul_of(dtypes.bfloat16, random)


@pytest.mark.parametrize("cpu", ["gfx950"])
def test_matmul_of_8_bit_floats(sources, random):
    check_matmul_of(dtypes.fp8e4m3, random)
    assert any("mfma.scale" in source for source in sources.values())


def test_convolution(sources, random):
    image = random(1, 3, 12, 12)
    weights = random(4, 3, 3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(2, 3))
    expected = np.maximum(np.einsum("ncyxij,ocij->noyx", windows, weights), 0)
    np.testing.assert_allclose(Tensor(image).conv2d(Tensor(weights)).relu().numpy(), expected, atol=1e-5)


def test_integers(sources):
    values = np.arange(-500, 500, dtype=np.int64) * 3**20
    np.testing.assert_array_equal((Tensor(values) // 7).cumsum().numpy(), (values // 7).cumsum())


def test_a_compile_worker_rebuilds_the_renderer(cpu):
    with Context(DEV=f"NULL::{cpu}"):
        comber.tinygrad.install("NULL")
        compiler = pickle.loads(pickle.dumps(Device["NULL"].renderer)).compiler
    assert isinstance(compiler, comber.tinygrad.ComberCompiler) and compiler.arch == cpu
    assert compiler_llvm.AMDLLVMCompiler.__name__ == "AMDLLVMCompiler"
    with pytest.raises(CompileError, match="1:1: error"):
        compiler.compile("nonsense")
