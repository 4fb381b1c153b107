import shutil

import numpy as np
import pytest
from scipy.io import loadmat

from cvcf.evaluation import Published, State, evaluate
from cvcf.evaluation.regions import corners
from tests.evaluation.scenes import (
    Spotter,
    Still,
    one_based,
    square_boxes,
    write_images,
    write_otb,
    write_rows,
)

BOXES = square_boxes(30)


def test_otb2013_gives_the_published_table(data):
    folder = data.parent / "formats/otb2013"
    if not folder.is_dir():
        pytest.skip("no OTB-2013 trajectories")
    summary = evaluate(folder, Published(folder / "results")).summary
    expected = {
        "KCF_GaussHog": (51.38, 62.27, 74.00),
        "SAMF": (56.59, 69.06, 76.99),
        "SRDCF": (62.82, 78.37, 83.80),
    }
    for label, percentages in expected.items():
        assert [100 * summary[label][key] for key in ("auc", "op", "dp")] == pytest.approx(
            percentages, abs=0.01
        )
    assert summary["SAMF"]["attributes"]["occlusion"]["count"] == 29


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    write_otb(root / "otb/Car1", 30)
    for folder in ("vot/car1", "got/GOT-10k_Val_000001", "alov/clip"):
        write_images(root / folder, 30)
    write_rows(root / "vot/car1/groundtruth.txt", corners(BOXES))
    write_rows(root / "got/GOT-10k_Val_000001/groundtruth.txt", BOXES)
    write_rows(
        root / "alov/clip.ann", [[k + 1, *(corners(BOXES[k]) + 1).ravel()] for k in range(2, 30, 5)], " "
    )
    return root


@pytest.mark.parametrize("protocol", ["ope", "tre", "sre", "vot", "alov"])
def test_our_files_score_as_the_runs_did(mixed, tmp_path, protocol):
    ran = evaluate(mixed, {"my tracker": Still}, protocol=protocol, output=tmp_path).summary["my tracker"]
    read = evaluate(mixed, Published(tmp_path / "results"), protocol=protocol).summary["my_tracker"]
    assert read["failed"] == ran["failed"] == {}
    for key in ("auc", "op", "dp", "f_score", "accuracy", "failures"):
        assert read.get(key) == pytest.approx(ran.get(key))


def test_each_benchmark_gets_its_own_format(mixed, tmp_path):
    evaluate(mixed, Spotter, output=tmp_path)
    folder = tmp_path / "results/Spotter/ope"
    assert (folder / "otb/Car1.txt").read_text().startswith("11,21,20,20\n12,21,20,20\n")
    assert (folder / "vot/car1/car1_001.txt").read_text().startswith("1\n11,20,20,20\n")
    assert (folder / "alov/clip.txt").read_text().startswith("3 13 21 20 20\n")
    assert (
        (folder / "got/GOT-10k_Val_000001/GOT-10k_Val_000001_001.txt").read_text().startswith("10,20,20,20")
    )
    cells = loadmat(folder / "otb/Car1_Spotter.mat")["results"]
    assert np.array_equal(cells[0, 0]["res"][0, 0], one_based(BOXES))


def test_a_short_or_missing_trajectory_is_a_failure(tmp_path):
    for name in "abc":
        write_otb(tmp_path / "set" / name, 30)
    write_rows(tmp_path / "theirs/A.txt", one_based(BOXES), "\t")
    write_rows(tmp_path / "theirs/b.txt", one_based(BOXES[:29]))
    scores = evaluate(tmp_path / "set", Published(tmp_path / "theirs")).summary["theirs"]
    assert "29 boxes but b has 30 frames" in scores["failed"]["b"]
    assert "no trajectory" in scores["failed"]["c"]
    assert scores["op"] == pytest.approx(1 / 3)


def test_a_label_picks_one_tracker_from_a_shared_folder(tmp_path):
    write_otb(tmp_path / "set/a")
    evaluate(tmp_path / "set", [Spotter, Still], output=tmp_path / "out")
    (tmp_path / "flat").mkdir()
    for path in (tmp_path / "out").rglob("*.mat"):
        shutil.copy(path, tmp_path / "flat")
    assert evaluate(tmp_path / "set", Published(tmp_path / "flat", "Spotter")).summary["Spotter"]["op"] == 1
    with pytest.raises(ValueError, match="several trackers"):
        evaluate(tmp_path / "set", Published(tmp_path / "flat"))


def test_trajectories_of_another_protocol_are_refused(mixed, tmp_path):
    evaluate(mixed / "vot", Still, protocol="vot", output=tmp_path)
    with pytest.raises(ValueError, match="not for the protocol ope"):
        evaluate(mixed / "vot", Published(tmp_path / "results"))
    scores = evaluate(mixed / "vot", Published(tmp_path / "results/Still/baseline")).summary["Still"]
    assert "has restarts" in scores["failed"]["car1"]


def test_a_file_serves_only_the_sequence_that_it_is_named_after(tmp_path):
    for name in ("clip_1", "clip-1", "Jogging_1"):
        write_otb(tmp_path / "set" / name, 30)
    for name in ("clip-1", "jogging-1"):
        write_rows(tmp_path / f"theirs/{name}.txt", one_based(BOXES))
    for chosen in ([], ["clip_1", "Jogging_1"]):
        scores = evaluate(tmp_path / "set", Published(tmp_path / "theirs"), sequences=chosen).summary[
            "theirs"
        ]
        assert list(scores["failed"]) == ["clip_1"]
    write_rows(tmp_path / "theirs/clip-1.csv", BOXES)
    scores = evaluate(tmp_path / "set", Published(tmp_path / "theirs")).summary["theirs"]
    assert "could be any of" in scores["failed"]["clip-1"]


def test_two_datasets_with_the_same_names_share_an_output(tmp_path):
    datasets = [tmp_path / name / "test" for name in ("day", "night", "dusk")]
    for shift, dataset in enumerate(datasets):
        write_rows(write_otb(dataset / "car") / "groundtruth_rect.txt", [[10 + 20 * shift, 5, 9, 9]] * 12)
        evaluate(dataset, Still, output=tmp_path / "out")
    for dataset in datasets:
        assert evaluate(dataset, Published(tmp_path / "out/results")).summary["Still"]["op"] == 1
    assert len(list((tmp_path / "out").rglob("car.txt"))) == 3


def test_losses_and_scores_survive_in_our_files(mixed, tmp_path):
    class Doubter(Spotter):
        def update(self, frame):
            _, self.box = super().update(frame)
            return self.box[0] % 4 != 0, self.box

        def getTrackingScore(self):
            return self.box[0] / 100

    ran = evaluate(mixed, Doubter, output=tmp_path).trajectories["Doubter"]
    read = evaluate(mixed, Published(tmp_path / "results")).trajectories["Doubter"]
    assert len(ran) == 4
    for name, [run] in ran.items():
        assert State.LOST in run.states
        np.testing.assert_array_equal(read[name][0].states, run.states)
        np.testing.assert_allclose(
            read[name][0].scores[1:], run.boxes[0, 0] / 100 + np.arange(1, len(run)) / 100
        )


@pytest.mark.parametrize(("names", "cells"), [("", ""), (",time,angle,keyframe,name", ',0.04,12.5,0,"a, b"')])
@pytest.mark.parametrize(
    ("frames", "fault"), [(range(30), None), (range(3, 25), None), (range(4, 30), "only 21")]
)
def test_the_csv_of_cvcf_track(tmp_path, names, cells, frames, fault):
    write_images(tmp_path / "Walk/img", 30)
    write_rows(tmp_path / "Walk/Walk_gt.txt", one_based(BOXES[3:25]))
    (tmp_path / "Walk/Walk_frames.txt").write_text("4,25")
    rows = [f"{t},{own},{10 + t},{20 * own},20,20,{t != 9:d},0.5{cells}" for t in frames for own in (0, 1)]
    (tmp_path / "csv").mkdir()
    (tmp_path / "csv/Walk.csv").write_text("\n".join([f"frame,target,x,y,w,h,found,score{names}", *rows]))
    scores = evaluate(tmp_path / "Walk", Published(tmp_path / "csv")).summary["csv"]
    if fault:
        assert fault in scores["failed"]["Walk"]
    else:
        assert (scores["auc"], scores["missed"]) == pytest.approx(((21 * 20 + 19) / 22 / 21, 1 / 22))


def test_lasot_cuts_extra_rows(tmp_path):
    write_rows(tmp_path / "cat-1/groundtruth.txt", BOXES[:20])
    write_rows(tmp_path / "cat-1/out_of_view.txt", [(np.arange(20) == 7) * 1])
    write_rows(tmp_path / "theirs/cat-1.txt", BOXES)
    assert evaluate(tmp_path / "cat-1", Published(tmp_path / "theirs")).summary["theirs"]["op"] == 0.95


def test_an_output_folder_without_a_record_of_its_sequences_opens_and_is_kept(tmp_path):
    """As releases 0.1.0 and 0.2.0 wrote it."""
    dataset, folder = write_otb(tmp_path / "a", 30), tmp_path / "out/results/Still/ope"
    write_rows(folder / "a.txt", one_based(BOXES))
    (folder / ".fingerprint").write_text("0123456789abcdef0123")
    assert evaluate(dataset, Published(tmp_path / "out/results")).summary["Still"]["op"] == 1
    before = (folder / "a.txt").read_text()
    evaluate(dataset, Still, output=tmp_path / "out")
    assert (tmp_path / "out/superseded/Still/ope-1/a.txt").read_text() == before
