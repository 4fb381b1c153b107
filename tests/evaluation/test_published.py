import shutil

import numpy as np
import pytest
from scipy.io import loadmat

from cvcf.evaluation import Published, evaluate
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
