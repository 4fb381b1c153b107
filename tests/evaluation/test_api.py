import json
import threading

import cv2
import pytest

import cvcf
from cvcf.evaluation import TrackerSpec, evaluate
from tests.evaluation.scenes import Brittle, Spotter, Still, square_boxes, write_images, write_otb, write_rows


@pytest.fixture
def dataset(tmp_path):
    for name, length in (("a", 10), ("b", 20), ("c", 12)):
        write_otb(tmp_path / "set" / name, length)
    return tmp_path / "set"


def starts_in(log):
    return len(list(log.iterdir()))


@pytest.mark.contrib
def test_objects_classes_functions_and_names_are_trackers(dataset):
    trackers = {
        "object": Spotter(shift=5),
        "class": TrackerSpec(Spotter, {"shift": 5}),
        "function": lambda: Spotter(shift=5),
        "name": "cv2.TrackerKCF",
        "opencv": cv2.TrackerKCF_create,
    }
    summary = evaluate(dataset, trackers, sequences=["a"]).summary
    for label in ("object", "class", "function"):
        assert summary[label]["auc"] == pytest.approx((20 + 9 * 12) / 210)  # An overlap of 0.6.
    assert summary["opencv"]["auc"] == summary["name"]["auc"] > 0.5


@pytest.mark.parametrize("name", ["fast", "kcf"])
def test_our_trackers_run_by_name_and_as_objects(data, name):
    trackers = {"name": name, "object": cvcf.create(name)}
    summary = evaluate(data / "otb/Crossing", trackers).summary
    assert summary["name"]["auc"] == summary["object"]["auc"] > 0.5


def test_a_tracker_that_is_always_lost_has_a_speed(dataset):
    class Blind(Still):
        def update(self, frame):
            return False, (0, 0, 0, 0)

    assert evaluate(dataset, Blind).summary["Blind"]["fps"] > 0


def test_only_missing_and_damaged_results_are_run_again(dataset, tmp_path):
    tracker, output = Spotter(log=tmp_path / "log"), tmp_path / "out"
    evaluate(dataset, tracker, output=output, sequences=["a", "b"])
    damaged = min((output / "cache").rglob("*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:-40])
    for trajectory in (output / "results").rglob("*.txt"):
        trajectory.write_text("1,1,")
    assert evaluate(dataset, tracker, output=output).summary["Spotter"]["op"] == 1
    assert starts_in(tmp_path / "log") == 4
    assert [len(path.read_text().splitlines()) for path in sorted(output.rglob("*.txt"))] == [10, 20, 12]
    evaluate(dataset, tracker, output=output, resume=False)
    assert starts_in(tmp_path / "log") == 7


def test_results_of_other_settings_or_labels_are_not_reused(dataset, tmp_path):
    def op(tracker, **options):
        return evaluate(dataset, {"t": tracker}, output=tmp_path / "out", **options).summary["t"]["op"]

    assert op(Spotter()) == 1
    assert op(Spotter(shift=15), sequences=["a"]) == pytest.approx(0.1)
    assert [path.name for path in (tmp_path / "out/results").rglob("*.txt")] == ["a.txt"]
    assert len(list((tmp_path / "out/superseded").rglob("*.txt"))) == 3
    assert op(Still, sequences=["a"]) == pytest.approx(0.7)
    write_rows(dataset / "a/groundtruth_rect.txt", [[50, 1, 9, 9]] * 10)
    assert op(Still, sequences=["a"]) == 1


def test_a_tracker_whose_state_cannot_be_read_is_never_reused(dataset, tmp_path):
    tracker = Spotter(log=tmp_path / "log")
    tracker.lock = threading.Lock()
    for _ in range(2):
        evaluate(dataset, tracker, output=tmp_path / "out")
    assert starts_in(tmp_path / "log") == 6


def test_foreign_results_are_not_overwritten(dataset, tmp_path):
    write_rows(tmp_path / "out/results/Still/ope/a.txt", [[1, 2, 3, 4]])
    with pytest.raises(ValueError, match="cvcf did not write"):
        evaluate(dataset, Still, output=tmp_path / "out")


@pytest.mark.parametrize(("crash", "jobs", "cause"), [(False, None, "too far"), (True, 1, "crashed")])
def test_a_failing_sequence_stops_no_other_and_scores_zero(dataset, tmp_path, crash, jobs, cause):
    write_rows(dataset / "c/groundtruth_rect.txt", square_boxes(11))
    result = evaluate(dataset, Brittle(crash), output=tmp_path / "out", jobs=jobs)
    scores = json.loads((tmp_path / "out/summary.json").read_text())["Brittle"]
    assert result.failed
    assert cause in scores["failed"]["b"]
    assert "12 frames but 11 labels" in scores["failed"]["c"]
    assert scores["op"] == pytest.approx(1 / 3)
    assert cause in (tmp_path / "out/report.html").read_text()


def test_vot_figures_are_withheld_after_a_failure(dataset):
    summary = evaluate(dataset, [Brittle, Spotter], protocol="vot").summary
    assert summary["Brittle"]["failures"] is summary["Brittle"]["final_rank"] is None
    assert (summary["Spotter"]["failures"], summary["Spotter"]["final_rank"]) == (0, 1)


def test_a_test_split_is_run_but_not_scored(tmp_path):
    write_images(tmp_path / "GOT-10k_Test_000001", 5)
    write_rows(tmp_path / "GOT-10k_Test_000001/groundtruth.txt", square_boxes(1))
    result = evaluate(tmp_path, Spotter, output=tmp_path / "out")
    assert result.summary["Spotter"]["auc"] is None
    assert len(result.trajectories["Spotter"]["GOT-10k_Test_000001"][0]) == 5


@pytest.mark.parametrize(
    ("trackers", "options", "message"),
    [
        ([Still, Still], {}, "labels that differ"),
        pytest.param(
            TrackerSpec("cv2.KCF", {"sigmaa": 1}), {}, "no setting 'sigmaa'", marks=pytest.mark.contrib
        ),
        ("cv2.Nano", {}, "--models"),
        (object(), {}, "init and update"),
        (Still, {"protocol": "otb"}, "unknown protocol"),
        ("tests.evaluation.scenes.Nobody", {}, "cannot import"),
        (Still, {"sweep": {"shift": [1]}}, "unexpected keyword argument 'shift'"),
        (lambda: Still(), {"jobs": 2}, "cannot be sent"),
    ],
)
def test_a_wrong_request_stops_before_any_run(dataset, tmp_path, trackers, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(dataset, trackers, output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
