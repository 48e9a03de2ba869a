"""`comber.compile` and `comber.simulate`."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import comber

ROOT = Path(__file__).parents[3]
SAXPY = ROOT / "target-amdgpu/examples/saxpy.ll"
CALLER = """declare i32 @answer()
define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
  %value = call i32 @answer()
  store i32 %value, ptr addrspace(1) %out
  ret void
}"""


def test_a_kernel_compiles_and_runs(cpu, random):
    compiled = comber.compile(SAXPY.read_text(), cpu=cpu)
    x = random(1000)
    y = random(1000)
    expected = 1.5 * x.astype(np.float64) + y
    assert comber.simulate(compiled, y, x, np.float32(1.5), np.int32(1000), grid=4, block=[256]) > 0
    np.testing.assert_array_equal(y, expected.astype(np.float32))
    [kernel] = compiled.kernels
    assert (kernel.name, kernel.scratch_bytes, kernel.limited_by) == ("saxpy", 0, "wave slots")


def test_every_form_of_source_gives_the_same_code():
    text = SAXPY.read_text()
    sources = [text, text.encode(), SAXPY, "\ufeff" + text.replace("\n", "\r\n")]
    assert len({comber.compile(source, "gfx942").code for source in sources}) == 1
    assert b"s_endpgm" in comber.compile(text, "gfx942", output="asm").code


def test_a_library_is_linked():
    out = np.zeros(1, np.int32)
    compiled = comber.compile(CALLER, "gfx942", libraries=["define i32 @answer() { ret i32 42 }"])
    comber.simulate(compiled.code, out, grid=1, block=1, kernel="fill")
    assert out[0] == 42


def test_errors_have_their_place():
    with pytest.raises(comber.CompileError, match=r"^<library 0>:1:32: error: `%x` is not defined"):
        comber.compile(CALLER, "gfx942", libraries=["define i32 @answer() { ret i32 %x }"])
    with pytest.raises(comber.CompileError, match="the nearest is `gfx942`"):
        comber.compile(SAXPY, "gfx924")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda y, x, a, n: (y, x, 1.5, n), TypeError, "argument 2 is a Python float"),
        (lambda y, x, a, n: (y, x[::2], a, n), ValueError, "argument 1 is not contiguous"),
        (lambda y, x, a, n: (y, x.astype(">f4"), a, n), TypeError, "a GPU cannot read"),
        (lambda y, x, a, n: (np.frombuffer(y.tobytes(), y.dtype), x, a, n), ValueError, "read-only"),
        (lambda y, x, a, n: (y, x, a), comber.SimulationError, "cannot launch"),
        (lambda y, x, a, n: (y, x[:100], a, n), comber.SimulationError, "global_load"),
    ],
)
def test_a_bad_launch_changes_nothing(change, error, message):
    y = np.ones(256, np.float32)
    x = np.ones(256, np.float32)
    with pytest.raises(error, match=message):
        comber.simulate(comber.compile(SAXPY, "gfx942"), *change(y, x, np.float32(2), np.int32(256)), grid=1, block=256)
    assert (y == 1).all()


def test_arrays_that_overlap_are_one_memory():
    values = np.arange(8, dtype=np.float32)
    comber.simulate(comber.compile(SAXPY, "gfx942"), values[2:6], values, np.float32(2), np.int32(4), grid=1, block=256)
    assert values.tolist() == [0, 1, 2, 5, 8, 11, 6, 7]


def test_an_empty_array_is_a_buffer():
    empty = np.zeros(0, np.float32)
    assert comber.simulate(comber.compile(SAXPY, "gfx942"), empty, empty, np.float32(2), np.int32(0), grid=1, block=256)


def test_an_allowed_rule_only_warns():
    y = np.ones(4, np.float32)
    args = [y, np.ones(2, np.float32), np.float32(2), np.int32(4)]
    with pytest.warns(comber.SimulationWarning, match=r"\[out-of-bounds\]"):
        comber.simulate(comber.compile(SAXPY, "gfx942"), *args, grid=1, block=256, allow="race,out-of-bounds")
    assert y.tolist() == [3, 3, 1, 1]


def test_other_threads_run_during_a_compile():
    kernels = "\n".join(f"define amdgpu_kernel void @k{number}() {{ ret void }}" for number in range(500))
    results = []
    interval = sys.getswitchinterval()
    thread = threading.Thread(target=lambda: results.append(comber.compile(kernels, "gfx942")))
    # With no forced switches, this thread runs again before the other ends only if the compile releases the GIL.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        ran_meanwhile = not results
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile and len(results[0].kernels) == 500


@pytest.mark.parametrize("page", ["docs/python.md", "tools/python/README.md"])
def test_the_examples_in_the_docs_run(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    for block in blocks:
        (tmp_path / "example.py").write_text(block)
        subprocess.run([sys.executable, tmp_path / "example.py"], cwd=ROOT, check=True)


def test_the_first_triton_test_in_the_docs_passes(tmp_path):
    [block] = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/triton.md").read_text(), re.M | re.S)
    (tmp_path / "test_add.py").write_text(block)
    variables = {**os.environ, "COMBER_SIMULATE": "gfx942"}
    subprocess.run([sys.executable, "-m", "pytest", "test_add.py"], cwd=tmp_path, env=variables, check=True)
