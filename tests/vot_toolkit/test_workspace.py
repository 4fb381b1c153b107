import shlex
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("vot")

import yaml
from vot.experiment.multistart import find_anchors
from vot.workspace import Workspace

import cvcf
from cvcf.assignments import parse_settings
from cvcf.cli.eval import parse_tracker
from cvcf.evaluation import Sequence, TrackerSpec, load_dataset
from vot_integration.registry import register
from vot_integration.stacks import PROTOCOLS, find_stack
from vot_integration.workspace import write_workspace

OURS = [f"cvcf_{name}" for name in cvcf.TRACKER_NAMES]


@pytest.fixture
def video(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 12, (48, 32))
    for frame in np.random.default_rng(0).integers(0, 256, (10, 32, 48, 3), np.uint8):
        writer.write(frame)
    writer.release()
    return Sequence("v", "video", np.array([[x, 2.0, 9, 8] for x in range(10)]), source=tmp_path / "v.avi")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def labelled_on(sequence, frames, **changes):
    boxes = np.full_like(sequence.boxes, np.nan)
    boxes[frames] = sequence.boxes[frames]
    return replace(sequence, boxes=boxes, **changes)


def loaded(sequences, folder, **options):
    write_workspace(sequences, folder, **options)
    return {sequence.name: sequence for sequence in Workspace.load(str(folder)).dataset}


@pytest.mark.parametrize("stack", PROTOCOLS)
def test_a_video_is_exported_without_loss(video, folder, stack):
    sequence = loaded([video], folder, stack=stack)["v"]
    assert np.array_equal([frame.image()[..., ::-1] for frame in sequence], list(video.frames()))
    assert [region.x for region in sequence.groundtruth()] == list(range(10))
    assert sequence.metadata("fps") == 12
    assert find_anchors(sequence) == ([0], [9])
    assert set(OURS) <= set(Workspace.load(str(folder)).registry.identifiers())


@pytest.mark.parametrize(("kind", "scale", "offset"), [("uint16", 1, 7800), ("float32", 65535 / 9, 0)])
def test_a_deep_tiff_stack_keeps_its_levels(video, folder, tmp_path, kind, scale, offset):
    cv2.imwritemulti(str(tmp_path / "v.tif"), [np.full((32, 48), 7800 + t, kind) for t in range(10)])
    sequence = loaded([replace(video, source=tmp_path / "v.tif")], folder)["v"]
    levels = [cv2.imread(frame.filename(), cv2.IMREAD_UNCHANGED)[0, 0] for frame in sequence]
    assert levels == pytest.approx(np.arange(10) * scale + offset, abs=0.5)


def test_registering_fits_the_answer_for_a_loss_to_the_stack(video, folder):
    write_workspace([video], folder, stack="vots2023", trackers=[TrackerSpec("kcf", {"padding": 3})])
    for_vots = (folder / "trackers.ini").read_text()
    assert for_vots.count(" --empty-when-lost\n") == len(OURS) + 1
    for stack, text in (
        ("vot2019/longterm", for_vots.replace(" --empty-when-lost", "")),
        ("vots2023", for_vots),
    ):
        (folder / "config.yaml").write_text(f"registry: [trackers.ini]\nstack: {stack}\n")
        register(folder)
        assert (folder / "trackers.ini").read_text() == text


def test_real_layouts_keep_their_range_origin_and_tags(data, folder):
    sequences = loaded(load_dataset(data, ["Football1", "book"]), folder)
    football, book = sequences["Football1"], sequences["book"]
    first = np.loadtxt(data / "otb/Football1/groundtruth_rect.txt", delimiter=",")[0]
    assert (len(football), football.groundtruth(0).x) == (74, first[0] - 1)
    occluded = np.flatnonzero(np.loadtxt(data / "vot/book/occlusion.label")).tolist()
    assert [index for index in range(len(book)) if "occlusion" in book.tags(index)] == occluded
    assert find_anchors(book) == ([0, 50], [100, 150, 174])


def test_a_datasets_own_anchors_are_kept(bag, folder):
    (bag / "anchor.value").write_text("0\n1\n0\n0\n-1\n")
    assert find_anchors(loaded(load_dataset(bag), folder)["bag"]) == ([1], [4])


def test_supervised_runs_never_meet_a_frame_without_a_label(video, folder):
    gappy = labelled_on(video, [1, 2, 3, 5, 7, 8])
    sequences = loaded([gappy, labelled_on(video, [0, 5, 9], name="sparse", layout="alov")], folder)
    lefts = {name: [region.x for region in own.groundtruth()] for name, own in sequences.items()}
    assert lefts == {"v-from2": [1, 2, 3], "v-from8": [7, 8], "sparse": list(range(10))}
    assert np.array_equal(sequences["v-from8"].frame(0).image()[..., ::-1], video.frame(7))


def test_other_stacks_keep_the_gaps(video, folder):
    sequence = loaded([labelled_on(video, [1, 2, 8])], folder, stack="multistart")["v"]
    assert [region.is_empty() for region in sequence.groundtruth()] == [False] * 2 + [True] * 5 + [
        False,
        True,
    ]
    assert find_anchors(sequence) == ([0], [7])


def test_names_become_distinct_and_safe(video, folder):
    names = ["a/car", "b/Car", "vélo [1]", "völo [1]", "c/list.txt"]
    sequences = loaded([replace(video, name=name) for name in names], folder)
    assert list(sequences) == ["a_car", "b_Car", "v_lo__1_", "v_lo__1__2", "list.txt_2"]


def test_expected_overlap_is_scored_only_over_lengths_that_exist():
    assert "eao_score" not in find_stack("supervised", 108).text
    analyses = yaml.safe_load(find_stack("multistart", 200).text)["experiments"]["baseline"]["analyses"]
    assert [analysis.get("high") for analysis in analyses] == [None, 199, 199]


def test_a_refused_workspace_leaves_nothing_and_destroys_nothing(video, folder, tmp_path):
    (tmp_path / "stack.yaml").write_text("title: none")
    for sequence, options, cause in [
        (replace(video, boxes=video.boxes[:8]), {}, "10 frames but 8 labels"),
        (replace(video, source=None), {}, "no frames"),
        (labelled_on(video, [0]), {}, "--stack unsupervised"),
        (video, {"stack": "vot1999"}, "vot2015/rgb"),
        (video, {"stack": str(tmp_path / "stack.yaml")}, "is no stack"),
        (video, {"trackers": [TrackerSpec("fast", {"paddin": 1})]}, "padding"),
    ]:
        with pytest.raises(ValueError, match=cause):
            write_workspace([sequence], folder, **options)
        assert not list(folder.glob("*"))
    for directory, cause in [(tmp_path, "not empty"), (tmp_path / "é", "ASCII"), (tmp_path / "5%", "ASCII")]:
        with pytest.raises(ValueError, match=cause):
            write_workspace([video], directory)
    assert (tmp_path / "stack.yaml").read_text() == "title: none"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "listed", ["[trackers.ini]", "[other.ini]", "\n  - other.ini", "\n- .", "[]", "x", ""]
)
def test_registering_leaves_the_rest_intact(video, folder, listed, newline):
    write_workspace([video], folder)
    theirs = "# Ours\n[mine]\nProtocol: trax\ncommand = run 50%%".replace("\n", newline).encode()
    (folder / "trackers.ini").write_bytes(theirs)
    (folder / "config.yaml").write_text(f"registry: {listed}\n# Why\nstack: stack.yaml\n", newline=newline)
    assert register(folder) == OURS
    once = (folder / "trackers.ini").read_bytes()
    register(folder)
    assert (folder / "trackers.ini").read_bytes() == once
    assert once.startswith(theirs)
    assert "# Why" in (folder / "config.yaml").read_text()
    assert {*OURS, "mine"} <= set(Workspace.load(str(folder)).registry.identifiers())


def test_registering_again_mends_the_interpreter_and_keeps_edits(video, folder):
    write_workspace([video], folder)
    file = folder / "trackers.ini"
    edited = file.read_text().replace(
        "vot_integration fast", "vot_integration fast --set padding=3\ntimeout=9"
    )
    file.write_text(edited.replace(sys.executable, "/gone/python"))
    register(folder)
    assert file.read_text() == edited
    with pytest.raises(ValueError, match="another tracker called cvcf_fast"):
        register(folder, [parse_tracker("cvcf_fast=kcf", None)])
    assert file.read_text() == edited


def test_settings_stay_text_on_their_way_to_the_server(video, folder, monkeypatch, tmp_path):
    monkeypatch.setattr(TrackerSpec, "create", lambda spec: None)
    monkeypatch.chdir(tmp_path)
    settings = {"a": '5% of $HOME\'s "é"\n[x]', "b": (1, 2.5), "c": float("inf"), "d": "1", "e": "v.avi"}
    write_workspace([video], folder, trackers=[TrackerSpec("kcf", settings, "my one")])
    words = shlex.split(Workspace.load(str(folder)).registry["my_one"].describe()["command"])
    assert words[:4] == [sys.executable, "-m", "vot_integration", "kcf"]
    assert parse_settings(words[5::2]) == settings | {"e": str(tmp_path / "v.avi")}
