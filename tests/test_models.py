"""The real hub client against a small server of our own."""

import copy
import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from cvcf.models import DownloadError, HubFile

CONTENT = b"weights" * 1000
FILE = HubFile(
    repository="maker/net",
    filename="model.bin",
    revision="ab" * 20,
    sha256=hashlib.sha256(CONTENT).hexdigest(),
    local_name="net.bin",
)
ROUTE = f"/maker/net/resolve/{FILE.revision}/model.bin"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["User-Agent"]))
        self.send_response(200 if self.path == ROUTE else 404)
        self.send_header("X-Repo-Commit", FILE.revision)
        self.send_header("ETag", FILE.sha256)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.requests = CONTENT, []
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.delenv("CVCF_MODELS", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("CVCF_MODELS", str(tmp_path))
    return tmp_path


def test_the_pinned_revision_is_downloaded_once_and_says_so(hub, capsys):
    path = FILE.path()
    assert path.read_bytes() == CONTENT and ("GET", ROUTE, "cvcf") in hub.requests
    assert "Downloading net.bin" in capsys.readouterr().err
    hub.requests.clear()
    assert FILE.path().samefile(path)
    assert not hub.requests and capsys.readouterr() == ("", "")


def test_a_damaged_cache_is_mended():
    FILE.path().write_bytes(CONTENT[:100])
    assert FILE.path().read_bytes() == CONTENT


def test_a_download_with_other_content_is_refused_and_not_kept(hub):
    hub.content = CONTENT[::-1]
    with pytest.raises(DownloadError, match="SHA-256"):
        FILE.path()
    hub.content = CONTENT
    assert FILE.path().read_bytes() == CONTENT


@pytest.mark.parametrize("name", ["net.bin", "model.bin"])
def test_the_folder_comes_before_the_cache(name, folder):
    assert FILE.path().is_relative_to(folder / "cache")
    (folder / name).write_bytes(CONTENT)
    assert FILE.path() == folder / name


def test_a_wrong_file_in_the_folder_is_named_and_left_alone(folder):
    (folder / "model.bin").write_bytes(b"another repository's")
    assert FILE.path().read_bytes() == CONTENT
    (folder / "net.bin").write_bytes(CONTENT[:100])
    with pytest.raises(ValueError, match=r"net\.bin is damaged"):
        FILE.path()
    assert (folder / "net.bin").read_bytes() == CONTENT[:100]


def test_offline_the_error_says_which_file_to_put_where(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match=f"{ROUTE} and save it as net.bin in a folder.*CVCF_MODELS"):
        FILE.path()
    monkeypatch.setenv("CVCF_MODELS", str(tmp_path))
    with pytest.raises(DownloadError, match=re.escape(f"save it as {tmp_path / 'net.bin'}")):
        FILE.path()


def test_a_file_that_the_hub_lacks_is_a_download_error():
    with pytest.raises(DownloadError, match="404"):
        copy.replace(FILE, revision="cd" * 20).path()
