"""The real Triton compiles through comber, and the simulator runs the result."""

import math
from pathlib import Path

import numpy as np
import pytest
import triton
from triton._C.libtriton import llvm
from triton_kernels import attention, build, matmul, softmax, waves

import comber
import comber.triton


@pytest.fixture(autouse=True)
def installed():
    comber.triton.install()
    yield
    comber.triton.uninstall()


def run(kernel, cpu, *args, tile, grid=1):
    built = build(kernel, cpu, args, tile)
    info = built.metadata
    # Triton adds two pointers to scratch memory.
    shape = {"grid": grid, "block": info.num_warps * info.warp_size, "dynamic_lds": info.shared}
    comber.simulate(built.asm["hsaco"], *args, None, None, kernel=info.name, **shape)
    return built


def test_softmax(cpu, random):
    scores = random(3, 781)
    probabilities = np.zeros_like(scores)
    run(softmax, cpu, scores, probabilities, np.int32(781), tile=1024, grid=3)
    np.testing.assert_allclose(probabilities, np.exp(scores) / np.exp(scores).sum(1, keepdims=True), rtol=1e-5)


def test_matmul(cpu, random):
    left = random(64, 96, dtype=np.float16)
    right = random(96, 64, dtype=np.float16)
    out = np.zeros((64, 64), np.float32)
    run(matmul, cpu, left, right, out, np.int32(96), tile=64)
    np.testing.assert_allclose(out, left.astype(np.float64) @ right.astype(np.float64), atol=1e-4)


def test_attention(cpu, random):
    queries, keys, values = (random(128, 64, dtype=np.float16) for _ in range(3))
    out = np.zeros((128, 64), np.float32)
    run(attention, cpu, queries, keys, values, out, np.int32(128), tile=128)
    weights = np.exp(queries.astype(np.float64) @ keys.T / 8)
    np.testing.assert_allclose(out, weights @ values / weights.sum(1, keepdims=True), atol=1e-3)


def test_device_library_functions_reach_comber_unoptimised(cpu, random):
    values = 100 * random(256)
    sine = np.sin(values.astype(np.float64))
    built = run(waves, cpu, values, tile=256)
    np.testing.assert_allclose(values, sine * np.tanh(sine) + 1, rtol=1e-6)
    assert "amdgcn" not in built.asm and "@__ocml_sin_f32(" in built.asm["llir"]


def test_uninstalling_goes_back_to_llvm(random):
    with_comber = build(waves, "gfx942", [random(1)], 64)
    comber.triton.uninstall()
    with_llvm = build(waves, "gfx942", [random(1)], 64)
    assert with_llvm.hash != with_comber.hash and "amdgcn" in with_llvm.asm
    assert "@__ocml_sin_f32(" not in with_llvm.asm["llir"]


def test_the_bitcode_of_tritons_llvm_gives_the_code_of_its_text(random):
    text = build(waves, "gfx942", [random(1)], 128).asm["llir"]
    assert comber.compile(llvm.to_bitcode(text, False), "gfx942") == comber.compile(text, "gfx942")


def test_the_device_library_links_as_bitcode():
    ir = """@__oclc_finite_only_opt = addrspace(4) constant i8 0
    @__oclc_unsafe_math_opt = addrspace(4) constant i8 0
    @__oclc_ISA_version = addrspace(4) constant i32 9402
    declare double @__ocml_tgamma_f64(double)
    define amdgpu_kernel void @gamma(ptr addrspace(1) %values) {
      %item = call i32 @llvm.amdgcn.workitem.id.x()
      %at = getelementptr double, ptr addrspace(1) %values, i32 %item
      %value = load double, ptr addrspace(1) %at
      %result = call double @__ocml_tgamma_f64(double %value)
      store double %result, ptr addrspace(1) %at
      ret void
    }"""
    folder = Path(triton.__file__).parent / "backends/amd/lib"
    values = np.linspace(-9.9, 30.1, 64)
    expected = [math.gamma(value) for value in values]
    comber.simulate(comber.compile(ir, "gfx942", libraries=sorted(folder.glob("oc*.bc"))), values, grid=1, block=64)
    np.testing.assert_allclose(values, expected, rtol=1e-13)
