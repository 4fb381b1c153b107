import itertools
import tracemalloc

import numpy as np
import pytest

from cvcf.evaluation import Sequence, State, TrackerSpec, evaluate, load_dataset
from cvcf.evaluation.running.protocols import run_protocol, starts
from tests.evaluation.scenes import (
    Spotter,
    Still,
    one_based,
    square_boxes,
    write_otb,
    write_rows,
    write_video,
)


def test_tre_spreads_twenty_starts_over_the_labelled_frames():
    boxes = square_boxes(114)
    assert [start for start, _ in starts("tre", Sequence("a", "otb", boxes))] == [*range(0, 95, 5), 94]
    boxes[3:40] = np.nan
    assert all(np.isfinite(box).all() for _, box in starts("tre", Sequence("a", "otb", boxes)))


def test_sre_shifts_stretches_and_scales_the_first_box():
    boxes = [box for _, box in starts("sre", Sequence("a", "otb", np.array([[5.0, 50, 100, 20]])))]
    expected = [
        *([0, 50, 100, 20], [15, 50, 100, 20], [5, 48, 100, 20], [5, 52, 100, 20]),
        *([0, 48, 110, 22], [5, 48, 110, 22], [0, 50, 110, 22], [5, 50, 110, 22]),
        *([15, 52, 80, 16], [10, 51, 90, 18], [0, 49, 110, 22], [0, 48, 120, 24]),
    ]
    np.testing.assert_allclose(boxes, expected, atol=1e-9)


def test_sre_rounds_as_the_otb_toolkit_does():
    """Worked by hand from the 1-based box 101, 51, 35, 24."""
    boxes = [box for _, box in starts("sre", Sequence("a", "otb", np.array([[100.0, 50, 35, 24]])))]
    assert one_based(np.array(boxes)).tolist() == [
        *([97, 51, 35, 24], [105, 51, 35, 24], [101, 48, 35, 24], [101, 54, 35, 24]),
        *([98, 49, 38, 26], [101, 49, 39, 26], [98, 51, 38, 26], [101, 51, 39, 26]),
        *([105, 53, 28, 19], [103, 52, 32, 22], [99, 50, 39, 26], [98, 49, 42, 29]),
    ]


def test_vot_restarts_five_frames_after_a_failure(tmp_path):
    [sequence] = load_dataset(write_otb(tmp_path, 30))
    runs = run_protocol("vot", Still, sequence)
    assert len(runs) == 3
    assert runs[0].states.tolist() == [1] + [3] * 19 + [2, 0, 0, 0, 0, 1] + [3] * 4
    shifts = itertools.count()
    assert len(run_protocol("vot", lambda: Spotter(next(shifts) / 100), sequence)) == 15


@pytest.mark.parametrize("loss", [None, (False, (0, 0, 0, 0)), (False, None), (0, 0, 0, 0), [np.nan] * 4])
def test_the_last_box_stands_during_a_loss(tmp_path, loss):
    class Scripted(Still):
        answers = iter([np.array([1, 2, 3, 4]), loss, (True, (5, 6, 7, 8))])

        def update(self, frame):
            return next(self.answers)

    [run] = run_protocol("ope", Scripted, *load_dataset(write_otb(tmp_path, 4)))
    assert run.boxes.tolist() == [[10, 20, 20, 20], [1, 2, 3, 4], [1, 2, 3, 4], [5, 6, 7, 8]]
    assert run.states[2] == State.LOST


@pytest.mark.parametrize("protocol", ["ope", "vot"])
def test_frames_are_streamed(tmp_path, protocol):
    write_video(tmp_path / "clip.avi", 500)
    write_rows(tmp_path / "clip.txt", square_boxes(500))
    [sequence] = load_dataset(tmp_path)
    tracemalloc.start()
    run_protocol(protocol, Spotter, sequence)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * sequence.frame(0).nbytes


@pytest.mark.parametrize("name", ["cv2.KCF", "cv2.Nano"])
def test_opencv_trackers_score_as_in_the_reference(data, name):
    header, *rows = (line.split("\t") for line in (data / "reference.tsv").read_text().splitlines())
    expected = {row[0]: float(row[header.index(name)]) for row in rows}
    if not (data.parent / "peers").is_dir() and name == "cv2.Nano":
        pytest.skip("no model files")
    spec = TrackerSpec(name, models=data.parent / "peers")
    auc = evaluate(data, spec, sequences=["Football1"]).summary[name]["auc"]
    assert auc == pytest.approx(expected["otb/Football1"], abs=0.01)
