import json
import sys

import cv2
import numpy as np
import pytest

from benchmarks import activations, experiments
from cvcf.evaluation import load_dataset
from cvcf.tracking.tracker import preset
from tests.evaluation.scenes import shows_its_labels, square_boxes, write_otb, write_rows, write_video


@pytest.fixture
def command(monkeypatch, capsys):
    def run(module, *arguments):
        monkeypatch.setattr(sys, "argv", [module.__name__, *map(str, arguments)])
        module.main()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("experiment", experiments.EXPERIMENTS)
def test_the_rows_of_an_experiment_are_different_trackers_without_our_additions(experiment):
    specs = experiments.EXPERIMENTS[experiment].trackers.values()
    settings = [preset(spec.tracker, **spec.settings) for spec in specs]
    assert len(set(settings)) == len(settings)
    assert not any(own.loss_threshold or own.colour_weight for own in settings)


def test_the_table_holds_the_scores_of_the_first_frames(command, tmp_path):
    write_otb(tmp_path / "set/long", 30)
    write_otb(tmp_path / "set/short", 6)
    text = command(experiments, "scale", tmp_path / "set", "--frames", 10, "--output", tmp_path / "out")
    assert "Targets: 2. Frames: 16." in text
    scores = json.loads((tmp_path / "out/summary.json").read_text())["MAP"]
    assert f"| MAP | {100 * scores['auc']:.1f} | 100.0 | 100.0 | " in text


def test_vots_protocol_gives_ranks(command, tmp_path):
    text = command(experiments, "scale", write_otb(tmp_path, 14), "--protocol", "vot")
    assert "| 0.00 | 1.50 | 1.50 | 1.50 |" in text.splitlines()[-1]


def test_a_shortened_video_keeps_its_frames_with_their_labels(tmp_path):
    write_video(tmp_path / "clip.avi", 20)
    write_rows(tmp_path / "clip.txt", square_boxes(20))
    [sequence] = load_dataset(tmp_path)
    short = experiments.shortened(sequence, 7)
    assert len(list(short.frames())) == len(short) == 7
    assert shows_its_labels(short)


def test_gray_videos_are_left_out_where_the_paper_does(command, tmp_path):
    folder = write_otb(tmp_path)
    with pytest.raises(ValueError, match="all gray"):
        command(experiments, "layers", folder)
    cv2.imwrite(str(folder / "img/0001.png"), np.full((64, 96, 3), (90, 100, 120), np.uint8))
    assert experiments.has_colour(load_dataset(folder)[0])


def test_the_difference_is_paired_by_target():
    def scores(**aucs):
        return {"sequences": {name: {"auc": auc} for name, auc in aucs.items()}}

    assert experiments.auc_difference(scores(a=0.21, b=0.85), scores(b=0.8, a=0.2)) == "+3.0 ± 2.0"


def test_energy_is_the_sum_of_squares():
    maps = np.array([[[2, 0, 1], [2, 3, 1]]])
    assert activations.strongest_channels(maps, 2).tolist() == [1, 0]


def test_activations_are_drawn_for_each_box(command, tmp_path):
    write_video(tmp_path / "clip.avi", 4)
    arguments = [tmp_path / "clip.avi", "--box", "12,20,20,20", "--box", "0,0,30,30"]
    command(activations, *arguments, "--frame", 2, "--output", tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text().count("<image") == 16
    with pytest.raises(SystemExit):
        command(activations, *arguments, "--frame", 4, "--output", tmp_path / "b.svg")
