import importlib
import sys

import pytest

from cvcf.evaluation import TrackerSpec
from cvcf.evaluation.running.fingerprints import tracker_fingerprint

HELPER = "GAIN = 1\ndef gain(): return GAIN\n"
MODULE = """
import functools, os, pathlib
import numpy as np
import its_helper

TABLE = {{"step": [1]}}

def scaled(factor):
    return lambda value: value * factor

@functools.cache
def cached():
    return TABLE["step"][0]

class Mine:
    step = np.zeros(4)
    scale = staticmethod(scaled(2))

    def __init__(self):
        self.weights = pathlib.Path(__file__).with_name("weights").read_text()

    @property
    def gain(self):
        return its_helper.gain()

    def init(self, frame, box):
        self.box = box

    def update(self, frame, bias=0):
        {}
        return self.scale(self.box + self.step) * self.gain * cached() + bias
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(line=""):
        (tmp_path / "its_helper.py").write_text(HELPER)
        (tmp_path / "its_module.py").write_text(MODULE.format(line))
        (tmp_path / "weights").write_text("1")
        return importlib.import_module("its_module")

    monkeypatch.syspath_prepend(tmp_path)
    yield load
    del sys.modules["its_module"], sys.modules["its_helper"]


@pytest.mark.parametrize(
    "change",
    [
        "Mine.step[0] = 1",
        "Mine.scale = staticmethod(scaled(3))",
        "Mine.update.__defaults__ = (1,)",
        "Mine.init = lambda self, frame, box: None",
        "TABLE['step'][0] = 2",
        "its_helper.GAIN = 2",
        "pathlib.Path(its_helper.__file__).write_text('')",
        "pathlib.Path(__file__).with_name('weights').write_text('2')",
    ],
)
def test_any_change_makes_it_another_tracker(load, change):
    module = load()
    before = tracker_fingerprint(TrackerSpec(module.Mine))
    assert before is not None
    assert tracker_fingerprint(TrackerSpec("its_module.Mine")) == before
    exec(change, vars(module))
    assert tracker_fingerprint(TrackerSpec(module.Mine)) not in (before, None)


@pytest.mark.parametrize(
    "line", ["open('a')", "np.load('a')", "os.environ['A']", "import json", "self.__init__()"]
)
def test_a_tracker_that_reaches_outside_is_never_the_same(load, line):
    assert tracker_fingerprint(TrackerSpec(load(line).Mine)) is None
