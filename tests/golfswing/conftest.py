import threading
from importlib.util import find_spec

import pytest
from huggingface_hub import constants

from tests.golfswing.stand_in_hub import Hub

if not find_spec("torch"):
    collect_ignore = ["test_crop_cache.py", "test_torch.py"]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    """Crops are then cached in the test's data home."""
    monkeypatch.delenv("GOLFSWING_CACHE", raising=False)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()
