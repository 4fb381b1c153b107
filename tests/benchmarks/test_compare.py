import json
import subprocess
import sys

import pytest

from benchmarks import compare
from cvcf.evaluation import TrackerSpec, evaluate, load_dataset
from tests.evaluation.scenes import Spotter, Still, write_otb


def run(*arguments):
    command = [sys.executable, compare.__file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.contrib
def test_saved_figures_give_the_same_table_and_a_plot(tmp_path):
    write_otb(tmp_path / "set/Fish")
    write_otb(tmp_path / "set/other", 20)
    table = run(
        tmp_path / "set", "--tracker", "cv2.KCF", "--tracker", "cv2.MedianFlow", "--json", tmp_path / "a.json"
    )
    assert run("--from-json", tmp_path / "a.json", "--plot", tmp_path / "a.svg") == table
    assert "1 OTB" in table
    assert "cv2.MedianFlow" in (tmp_path / "a.svg").read_text()
    auc = json.loads((tmp_path / "a.json").read_text())["cv2.KCF"]["targets"]["Fish"]["auc"]
    assert auc == evaluate(tmp_path / "set/Fish", "cv2.KCF").summary["cv2.KCF"]["auc"]


def test_taking_turns_on_batches_changes_no_box(tmp_path, monkeypatch):
    monkeypatch.setattr(compare, "BATCH_BYTES", 50_000)
    [sequence] = load_dataset(write_otb(tmp_path))
    moving, still = compare.run_side_by_side([TrackerSpec(Spotter), TrackerSpec(Still)], sequence)
    assert (moving.boxes == sequence.boxes).all()
    assert (still.boxes == sequence.boxes[0]).all()


def test_speed_is_a_geometric_mean_over_the_targets_both_were_timed_on():
    def figures(*times):
        return compare.TrackerFigures(
            {str(k): compare.TargetFigures(0.5, ms, True) for k, ms in enumerate(times)}, 1
        )

    assert figures(1, 4, None).ms == pytest.approx(2)
    assert figures(1, 4, 100).speed_over(figures(2, 32, None)) == pytest.approx(4)
