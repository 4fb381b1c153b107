import json
import shutil
import subprocess
import sys

import pytest

from cvcf.cli.eval import parse_sweeps, parse_tracker
from tests.evaluation import scenes
from tests.evaluation.scenes import one_based, square_boxes, write_otb, write_rows


def run(*arguments, cwd=None):
    return subprocess.run(
        [sys.executable, "-P", "-m", "cvcf", "eval", *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        text=True,
    )


@pytest.mark.contrib
def test_runs_and_published_trajectories_share_one_table(tmp_path):
    for name in ("a", "broken", "left-out"):
        write_otb(tmp_path / "set" / name)
    write_rows(tmp_path / "set/broken/groundtruth_rect.txt", square_boxes(5))
    write_rows(tmp_path / "paper/a.txt", one_based(square_boxes(12)))
    (tmp_path / "list.txt").write_text("A\tIV, SV\n\nbroken\n")
    done = run(
        *(tmp_path / "set", "--tracker", "[eager]=cv2.KCF:detect_thresh=0", "--output", tmp_path / "out"),
        *("--results", f"Theirs={tmp_path / 'paper'}", "--sequence-list", tmp_path / "list.txt"),
    )
    assert done.returncode == 1
    assert "12 frames but 5 labels" in done.stderr
    assert "Theirs (1 failed) 47.62 50.00 50.00 -" in " ".join(done.stdout.split())
    assert "[eager]" in done.stdout
    scores = json.loads((tmp_path / "out/summary.json").read_text())["[eager]"]
    assert scores["dp"] == 0.5
    assert scores["fps"] > 0


def test_a_sweep_of_the_users_own_tracker(tmp_path):
    write_otb(tmp_path / "a")
    shutil.copy(scenes.__file__, tmp_path / "mine.py")
    done = run("a", "--tracker", "mine.Spotter", "--sweep", "shift=15,0", "--output", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    ops = {label: scores["op"] for label, scores in summary.items()}
    assert ops == pytest.approx({"mine.Spotter:shift=15": 1 / 12, "mine.Spotter:shift=0": 1})
    assert "AUC % against shift" in (tmp_path / "out/plots/ope/sweep-shift-auc.svg").read_text()


def test_a_swept_value_may_hold_commas():
    assert parse_sweeps(["a.b=(1,2), (3,4)", "c=none,hog,.5"]) == {
        "a.b": [(1, 2), (3, 4)],
        "c": [None, "hog", 0.5],
    }
    with pytest.raises(ValueError, match="KEY=V1"):
        parse_sweeps(["padding"])


def test_a_folder_without_sequences_is_one_line_of_error(tmp_path):
    done = run(tmp_path, "--tracker", "cv2.KCF", "--output", tmp_path / "out")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "holds no sequence" in done.stderr


@pytest.mark.parametrize(
    ("text", "label", "settings"),
    [
        ("cv2.kcf", "cv2.KCF", {"a": 0}),
        ("cv2.KCF:a=1,b=(2,3)", "cv2.KCF:a=1,b=(2, 3)", {"a": 1, "b": (2, 3)}),
        ("Mine=cv2.KCF:b=c:/x", "Mine", {"a": 0, "b": "c:/x"}),
    ],
)
def test_a_tracker_has_its_own_label_and_settings(text, label, settings):
    spec = parse_tracker(text, None, {"a": 0})
    assert (spec.tracker, spec.label, spec.settings) == ("cv2.KCF", label, settings)
