import threading
from importlib.util import find_spec

import datasets
import pytest
from huggingface_hub import constants
from huggingface_hub.utils import httpx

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
        send = httpx.Client.send

        def send_to_the_stand_in(client, request, **options):
            if not str(request.url).startswith(f"{server.url}/"):
                pytest.fail(f"{request.url} is not the stand-in Hub")
            return send(client, request, **options)

        monkeypatch.setattr(httpx.Client, "send", send_to_the_stand_in)
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", server.url)  # It keeps an endpoint of its own.
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()
