import threading

import numpy as np
import pytest

import cvcf
from cvcf.features.networks import Trunk
from cvcf.features.networks.cores import sharers
from tests.scenes import drifting, follow

FRAMES = [np.roll(frame, i, axis=0) for i, frame in enumerate(drifting(3)[0])]  # No part stands still.
BOXES = [(20 + 30 * i, 60 + 9 * i, 40, 36) for i in range(8)]


def test_each_thread_runs_the_network_for_its_own_targets_and_the_boxes_stay_the_same(monkeypatch):
    expected = [follow(cvcf.create("fusion", assistant_interval=1), FRAMES[:2], box)[0][2] for box in BOXES]
    multi = cvcf.MultiTracker("fusion", threads=2, assistant_interval=1)
    for box in BOXES:
        multi.add(FRAMES[0], box)
    meeting, first_calls, call = threading.Barrier(2, timeout=20), {}, Trunk.__call__

    def met(self, patches):
        if threading.get_ident() not in first_calls:
            first_calls[threading.get_ident()] = (len(patches), sharers.get())
            meeting.wait()
        return call(self, patches)

    monkeypatch.setattr(Trunk, "__call__", met)
    for target, box in zip(multi.update(FRAMES[1]).values(), expected, strict=True):
        assert target.guess == pytest.approx(box, abs=1e-3)
    assert list(first_calls.values()) == [(4, 2), (4, 2)] and sharers.get() == 1


def test_torch_uses_its_share_of_the_threads_and_gets_them_back():
    torch = pytest.importorskip("torch")
    eager = pytest.importorskip("cvcf.features.networks.engines.eager")

    class Counting(eager.TorchEngine):
        def tensor(self, patches):
            return torch.full((1, 1, 1, 1), torch.get_num_threads())

    usual = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        with sharers.set(2):
            assert Counting()(np.zeros((8, 256, 256, 3), np.uint8)).item() == 2
        assert Counting()(np.zeros((1, 177, 177, 3), np.uint8)).item() == 1
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(usual)
