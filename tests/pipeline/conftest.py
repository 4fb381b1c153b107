import signal
import sys

import pytest

from cvcf.cli import main
from tests.clips import scene, write_clip


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "mon vidéo 映像.mp4", scene())


@pytest.fixture
def track(monkeypatch, capfd, tmp_path):
    """Run `cvcf track` in this process, in `tmp_path`; gives the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cvcf", "track", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run
