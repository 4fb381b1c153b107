import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

pytest.importorskip("vot")

import trax
from trax.client import Client

import cvcf
from cvcf.evaluation import TrackerSpec, load_dataset
from vot_integration.server import mask_box, start_box
from vot_integration.targets import Targets

BOX = (320, 150, 100, 90)
NOISY = """
import os, runpy, cvcf
update = cvcf.MultiTracker.update
def noisy(self, frame):
    print("42% █", end="", flush=True)
    os.write(2, b"\\xff @@TRAX:quit")
    return update(self, frame)
cvcf.MultiTracker.update = noisy
runpy.run_module("vot_integration", run_name="__main__")
"""


@contextmanager
def connected(*arguments, log):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *arguments], **pipes) as process:
        yield Client((process.stdin.fileno(), process.stdout.fileno()), log=log.append)


def image(path):
    return {"color": trax.FileImage.create(str(path))}


def test_a_noisy_tracker_with_settings_restarts_and_reports_its_error(data):
    paths = sorted((data / "vot/bag").glob("*.jpg"))
    tracker = cvcf.create("fast", padding=3)
    tracker.init(cv2.imread(str(paths[0])), BOX)
    tracker.update(cv2.imread(str(paths[1])))
    mask = trax.Mask.create(np.ones((90, 100), np.uint8), 320, 150)
    empty = trax.Mask.create(np.zeros((4, 4), np.uint8))
    log = []
    with connected("-c", NOISY, "fast", "--set", "padding=3", log=log) as client:
        for regions in ([trax.Rectangle.create(*BOX)], [empty, mask], [mask]):
            client.initialize(image(paths[0]), [(region, {}) for region in regions], {})
            *others, (region, properties) = client.frame(image(paths[1]), {}, [])[0]
            assert region.bounds() == pytest.approx(tracker.box, abs=1e-3)
            assert float(properties["confidence"]) == pytest.approx(tracker.getTrackingScore(), abs=1e-5)
            assert [float(own["confidence"]) for _, own in others] == [0] * (len(regions) - 1)
        assert "42%" not in "".join(log)
        with pytest.raises(trax.TraxException, match=r"groundtruth\.txt is not an image"):
            client.frame(image(data / "vot/bag/groundtruth.txt"), {}, [])
    assert "42% \\u2588" in "".join(log)


@pytest.mark.parametrize("name", ["fast", "cv2.KCF"])
def test_dim_sixteen_bit_frames_are_tracked(tmp_path, name):
    scene = cv2.GaussianBlur(np.random.default_rng(0).integers(7800, 7900, (120, 160), np.uint16), (0, 0), 1)
    for step in (0, 1):
        cv2.imwrite(str(tmp_path / f"{step}.png"), np.roll(scene, 4 * step, axis=1))
    with connected("-m", "vot_integration", name, log=[]) as client:
        client.initialize(image(tmp_path / "0.png"), [(trax.Rectangle.create(60, 40, 40, 40), {})], {})
        [(region, _)] = client.frame(image(tmp_path / "1.png"), {}, [])[0]
        client.quit()  # Or else the client's finaliser crashes, logging through a freed callback.
    assert region.bounds() == pytest.approx((64, 40, 40, 40), abs=1)


def test_a_wrong_setting_is_named_to_the_toolkit():
    with (
        connected("-m", "vot_integration", "fast", "--set", "paddin=3", log=[]) as client,
        pytest.raises(trax.TraxException, match="did you mean 'padding'"),
    ):
        client.initialize(image("any.jpg"), [(trax.Rectangle.create(*BOX), {})], {})


def test_a_missing_trax_is_named():
    start = "import runpy, sys; sys.modules['trax'] = None; "
    start += "runpy.run_module('vot_integration', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", start, "fast"], input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install vot-trax" in done.stdout


def test_trax_on_windows_is_given_a_handle_in_hexadecimal():
    code = """
import os, sys, tempfile, types
from vot_integration import pipe
sys.platform, pipe.msvcrt = "win32", types.SimpleNamespace(get_osfhandle=lambda descriptor: 0x2AC)
pipe.reserve_pipe()
print("stray")
pipe.send(f"{os.environ['TRAX_OUT']} {os.environ.get('TRAX_IN')}")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2ac None"


def test_a_socket_carries_the_same_replies(data):
    from vot.region import Rectangle
    from vot.tracker import ObjectStatus, Tracker

    frames = pytest.importorskip("vot.dataset").load_sequence(str(data / "vot/bag"))
    replies = []
    for socket in ("true", "false"):
        entry = Tracker("t", "", f"'{sys.executable}' -m vot_integration cv2.KCF", "trax", socket=socket)
        with entry.runtime() as runtime:
            runtime.initialize(frames.frame(0), [ObjectStatus(Rectangle(*BOX), {})])
            [(region, properties)], _ = runtime.update(frames.frame(1), [])
        replies.append((str(region), float(properties["confidence"])))
    assert replies[0] == replies[1]


@pytest.mark.parametrize("name", ["fast", "cv2.KCF"])
def test_a_lost_target_gets_the_best_guess_or_an_empty_box(bag, name):
    frame = load_dataset(bag)[0].frame(0)
    targets, tracker = Targets(TrackerSpec(name)), TrackerSpec(name).create()
    targets.add(frame, BOX)
    vots = Targets(TrackerSpec(name), empty_when_lost=True)
    vots.add(frame, BOX)
    tracker.init(frame, BOX)
    for _ in range(10):
        vots.update(frame * 0)
        targets.update(frame * 0)
        found, _ = tracker.update(frame * 0)
    [(box, confidence)] = targets.answers
    assert not found
    assert box == getattr(tracker, "box", BOX)
    assert confidence < 0.5
    assert vots.answers == [((0, 0, 0, 0), confidence)]


def test_nan_never_reaches_the_toolkit(bag, monkeypatch):
    frame = load_dataset(bag)[0].frame(0)
    targets = Targets(TrackerSpec("fast"))
    targets.add(frame, BOX)
    broken = cvcf.Target(True, BOX, 1.0, (np.nan, 0, 5, 5))
    monkeypatch.setattr(cvcf.MultiTracker, "update", lambda self, frame: {0: broken})
    targets.update(frame)
    assert targets.answers == [(BOX, 0)]
    assert start_box(trax.Polygon.create([(5, 5)] * 4)) == (0, 0, 0, 0)


def test_a_thin_limb_hardly_moves_the_box_of_a_mask():
    mask = np.zeros((100, 200), np.uint8)
    mask[20:80, 10:70] = 1
    assert mask_box(mask) == pytest.approx([10, 20, 60, 60])
    mask[50, 70:130] = 1
    assert mask_box(mask) == pytest.approx([10, 20, 60, 60], abs=4)
