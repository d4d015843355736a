import sys

import pytest

from superseg.model.sparse.spconv import uses_triton
from superseg.pipeline.training.device import pick_device

SIMULATED = "simulated_torch" in sys.modules
only_triton = pytest.mark.skipif(not uses_triton(), reason="a CUDA build of spconv is in use")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The user's record of checks and tile sizes is neither read nor written."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def device():
    device = pick_device()
    assert device.type == "cuda", "run these with `make test-gpu`"
    return device
