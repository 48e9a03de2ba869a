import os
import tempfile

import numpy as np
import pytest

# Both packages read these when they are imported. No test may be answered from a cache.
_cache = tempfile.TemporaryDirectory()
os.environ.update(TRITON_CACHE_DIR=_cache.name, CACHELEVEL="0", CCACHE="0", TRITON_DEFAULT_FP_FUSION="1")


@pytest.fixture(params=["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1201"])
def cpu(request):
    return request.param


@pytest.fixture
def random():
    generator = np.random.default_rng(1)
    return lambda *shape, dtype=np.float32: generator.standard_normal(shape).astype(dtype)
