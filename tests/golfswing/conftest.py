import socket
import threading
from importlib.util import find_spec

import datasets
import pytest
from huggingface_hub import constants, hf_api
from huggingface_hub.utils import httpx

from tests.golfswing.stand_in_hub import Hub

if not find_spec("torch"):
    collect_ignore = ["loading/test_crop_cache.py", "loading/test_torch.py"]


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    """Crops are then cached in the test's data home."""
    monkeypatch.delenv("GOLFSWING_CACHE", raising=False)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Only the fixture `hub` goes online, and then only to its stand-in."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def hub(offline, monkeypatch, tmp_path):
    """Child processes stay offline, as the guards would not reach them."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        _refuse_all_but(server, monkeypatch)
        # Both libraries work out URLs from their endpoints when they are imported.
        file_url = "/{repo_id}/resolve/{revision}/"
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", server.url)
        monkeypatch.setattr(datasets.config, "HUB_DATASETS_URL", f"{server.url}/datasets{file_url}{{path}}")
        monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", f"{server.url}{file_url}{{filename}}")
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)  # Its client is not written in Python.
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        monkeypatch.chdir(tmp_path)
        yield server
        server.shutdown()


def _refuse_all_but(server, monkeypatch):
    """Fail before a request is sent elsewhere: by httpx, after a redirect too, or by any other client."""
    send, look_up, connect = httpx.HTTPTransport.handle_request, socket.getaddrinfo, socket.socket.connect

    def require_stand_in(host, port):
        if (host, port) != server.server_address:
            pytest.fail(f"{host}:{port} is not the stand-in Hub")

    def checked_send(transport, request):
        require_stand_in(request.url.host, request.url.port)
        return send(transport, request)

    def checked_look_up(host, port, *more, **options):
        require_stand_in(host, port)
        return look_up(host, port, *more, **options)

    def checked_connect(connection, address):
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            require_stand_in(*address[:2])
        return connect(connection, address)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", checked_send)
    monkeypatch.setattr(socket, "getaddrinfo", checked_look_up)
    monkeypatch.setattr(socket.socket, "connect", checked_connect)
