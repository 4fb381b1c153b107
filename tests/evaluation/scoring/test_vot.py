import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from cvcf.evaluation import Published, Sequence, State, TrackerSpec, Trajectory, evaluate, load_dataset
from cvcf.evaluation.regions import pixel_overlap
from cvcf.evaluation.scoring import longterm, vot
from tests.evaluation.scenes import Still

BOX = [0.0, 0, 100, 10]


def result(overlap=1.0, failures=(), length=60, practical=None):
    """Three identical runs with a constant overlap; each failure is followed by a restart."""
    states = np.full(length, 3)
    states[0] = 1
    for frame in failures:
        states[frame : frame + 6] = [2, 0, 0, 0, 0, 1]
    sequence = Sequence("a", "vot", np.tile(BOX, (length, 1)), practical=practical)
    run = Trajectory(np.tile([0, 0, 100 * overlap, 10], (length, 1)), states, np.ones(length))
    return vot.supervised(sequence, [run] * 3)


def test_equivalent_trackers_share_their_ranks():
    results = [result(0.9), result(0.88, [30]), result(0.5, [30]), result(0.5, [20, 40])]
    assert vot.ranks(results).tolist() == [[1, 1], [2, 2.5], [3.5, 2.5], [3.5, 4]]
    practical = np.full(60, 0.05)
    results = [result(overlap, practical=practical) for overlap in (0.9, 0.86, 0.82)]
    assert vot.ranks(results).tolist() == [[1.5, 2], [2, 2], [2.5, 2]]


def test_expected_overlap_pads_a_failed_piece_with_zeros():
    curve = vot.expected_overlaps([result(0.5, [11])])
    assert curve[[10, 20, 50]] == pytest.approx([0.5, (0.25 + 0.5) / 2, 0.1])
    assert vot.dataset_scores([result(0.5, [11])])["eao"] is None
    assert vot.dataset_scores([result(0.5, length=400)])["eao"] == pytest.approx(0.5)


def test_overlap_counts_the_same_pixels_as_the_toolkit():
    regions = pytest.importorskip("vot.region")
    rng = np.random.default_rng(0)
    for _ in range(300):
        box = rng.uniform([-10, -10, 5, 5], [70, 50, 60, 60])
        angle, centre, half = rng.uniform(0, np.pi), rng.uniform(10, 70, 2), rng.uniform(8, 30, 2)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        polygon = centre + (half * [[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ turn
        theirs = regions.calculate_overlap(
            regions.Rectangle(*box), regions.Polygon(polygon.tolist()), (90, 80)
        )
        assert pixel_overlap(box, polygon, (90, 80)) == pytest.approx(theirs, abs=0.003)


def test_accuracy_failures_and_eao_agree_with_the_toolkit(data, tmp_path):
    """The toolkit reads the sequences and our trajectory files itself."""
    pytest.importorskip("vot")
    from vot.analysis import supervised
    from vot.dataset import load_sequence
    from vot.tracker import Results
    from vot.tracker import Trajectory as TheirTrajectory
    from vot.workspace.storage import LocalStorage

    names = ["bag", "book"]
    trackers = [TrackerSpec(Still), TrackerSpec("cv2.MOSSE")]
    ours = evaluate(data / "vot", trackers, protocol="vot", sequences=names, output=tmp_path / "out")
    for name in names:
        shutil.copytree(data / "vot" / name, tmp_path / name, copy_function=shutil.copyfile)
        (tmp_path / name).chmod(0o755)
        (tmp_path / name / "sequence").write_text("channels.color=%08d.jpg\nformat=default\nfps=30\n")
    sequences = [load_sequence(str(tmp_path / name)) for name in names]

    class Experiment:
        def gather(self, label, sequence):
            results = Results(
                LocalStorage(str(tmp_path / "out/results" / label / "baseline" / sequence.name))
            )
            return [TheirTrajectory.read(results, f"{sequence.name}_00{number}") for number in (1, 2, 3)]

    for label, scores in ours.summary.items():
        rows = [supervised.AccuracyRobustness().subcompute(Experiment(), label, own, []) for own in sequences]
        accuracy, failures, (reliability, _), _ = supervised.AverageAccuracyRobustness().aggregate(
            label, sequences, rows
        )
        assert scores["failures"] == pytest.approx(failures) != 0
        assert scores["reliability"] == pytest.approx(reliability)
        assert scores["accuracy"] == pytest.approx(accuracy, abs=1e-4)
        [curve] = supervised.EAOCurve().subcompute(Experiment(), label, sequences, [])
        results = [
            vot.supervised(own, ours.trajectories[label][own.name])
            for own in load_dataset(data / "vot", names)
        ]
        assert vot.expected_overlaps(results)[: len(curve)] == pytest.approx(curve, abs=1e-4)

    again = evaluate(
        data / "vot", Published(tmp_path / "out/results"), protocol="vot", sequences=names
    ).summary
    for key in ("accuracy", "failures", "eao", "final_rank"):
        assert again["Still"][key] == pytest.approx(ours.summary["Still"][key])


def test_long_term_precision_and_recall_agree_with_the_toolkit():
    toolkit, region = (pytest.importorskip(name) for name in ("vot.analysis.longterm", "vot.region"))
    rng = np.random.default_rng(3)
    thresholds, ours, theirs = np.arange(11) / 10, [], []
    for count in (30, 70):
        truth = rng.integers(20, 40, (count, 4)).astype(float)
        errors = rng.integers(0, 11, count)
        boxes, scores = truth + errors[:, None] * (2, 0, 0, 0), (10 - errors) / 10
        truth[errors > 7] = np.nan
        run = Trajectory(boxes, np.full(count, State.FOUND), np.ones(count), scores=scores)
        ours.append(longterm.frames_of(Sequence("a", "vot", truth), [run]))
        labels = [region.Special(0) if np.isnan(box[0]) else region.Rectangle(*box) for box in truth]
        sequence = SimpleNamespace(groundtruth=labels.copy, size=(200, 200))
        answers = [region.Rectangle(*box) for box in boxes]
        theirs.append(toolkit.compute_tpr_curves(answers, scores, sequence, thresholds))
    precision, recall = np.mean(theirs, axis=0)
    f = 2 * precision * recall / (precision + recall)
    assert 0 < f.argmax() < 10
    expected = [precision[f.argmax()], recall[f.argmax()], f.max()]
    assert list(longterm.precision_recall(ours).values()) == pytest.approx(expected)
