import numpy as np
import pytest

from cvcf.evaluation import load_dataset
from cvcf.evaluation.datasets import choose
from cvcf.evaluation.regions import corners
from tests.evaluation.scenes import (
    one_based,
    shows_its_labels,
    square_boxes,
    write_images,
    write_otb,
    write_rows,
    write_video,
)

BOXES = square_boxes(12)


def test_the_development_set_reads_as_it_is(data):
    sequences = {sequence.name: sequence for sequence in load_dataset(data)}
    listed = [line.split()[0] for line in (data / "reference.tsv").read_text().splitlines()[1:]]
    assert sorted(sequences) == sorted(listed)
    assert sum(map(len, sequences.values())) == 14_902
    assert len(sequences["otb/Football1"].image_paths) == 74
    assert sequences["otb/Jogging.2"].attributes == ("out-of-plane rotation", "occlusion", "deformation")
    assert sequences["vot/bag"].polygons.shape == (196, 4, 2)
    assert len(sequences["vot/bag"].tags["camera_motion"]) == 196


@pytest.mark.parametrize(
    ("name", "frames", "first", "labels", "length"),
    [("David", 770, 299, 471, 471), ("Football1", 81, 0, 74, 74), ("Tiger1", 354, 0, 354, 349)],
)
def test_otb_frame_ranges(tmp_path, name, frames, first, labels, length):
    write_images(tmp_path / name / "img", frames, "{}.png")
    write_rows(tmp_path / name / "groundtruth_rect.txt", one_based(square_boxes(frames))[first:][:labels])
    [sequence] = load_dataset(tmp_path)
    assert len(sequence) == length
    assert shows_its_labels(sequence)


def test_otb_folders_with_two_targets(tmp_path):
    for name in ("Jogging", "Human4"):
        write_images(tmp_path / name / "img", 12)
        write_rows(tmp_path / name / "groundtruth_rect.1.txt", BOXES if name == "Jogging" else [])
        write_rows(tmp_path / name / "groundtruth_rect.2.txt", BOXES)
    (tmp_path / "Jogging" / "attrs.txt").write_text("IV ,sv\n")
    sequences = load_dataset(tmp_path)
    assert [sequence.name for sequence in sequences] == ["Human4.2", "Jogging.1", "Jogging.2"]
    assert sequences[1].attributes == ("illumination variation", "scale variation")


@pytest.mark.parametrize(
    ("ids", "names"),
    [(["", ".2", ".10"], ["a", "a.2", "a.10"]), (["_1", "_Cup", "__ignore"], ["a.1", "a.Cup"])],
)
def test_every_target_beside_a_groundtruth_file_is_read(tmp_path, ids, names):
    write_images(tmp_path / "a/color", 12)
    for shift, target in enumerate(ids):
        write_rows(tmp_path / f"a/groundtruth{target}.txt", BOXES + shift)
    found = [(sequence.name, sequence.boxes[0, 0]) for sequence in load_dataset(tmp_path)]
    assert found == [(name, 10 + shift) for shift, name in enumerate(names)]


@pytest.mark.parametrize(("images", "suffix"), [(".", ".label"), ("color", ".tag"), ("rgb", ".tag")])
def test_vot_layouts(tmp_path, images, suffix):
    write_images(tmp_path / images, 12)
    write_rows(tmp_path / "groundtruth.txt", corners(BOXES))
    write_rows(tmp_path / f"occlusion{suffix}", [0, 1, 1])
    write_rows(tmp_path / f"size_change{suffix}", [])
    if images == "rgb":
        (tmp_path / "sequence").write_text("channels.color=rgb/%04d.png\r\nfps=30\r\n")
    [sequence] = load_dataset(tmp_path)
    assert shows_its_labels(sequence)
    assert np.flatnonzero(sequence.tags["occlusion"]).tolist() == [1, 2]
    assert sequence.frame_size == (96, 64)


@pytest.mark.parametrize("part", [".", "labels", "labels/01-Light/clip.ann", "images/01-Light/clip"])
def test_alov_runs_from_the_first_label_to_the_last(tmp_path, part):
    write_images(tmp_path / "images/01-Light/clip", 15)
    rows = [[frame + 1, *(corners(BOXES[frame]) + 1).ravel()] for frame in (1, 6, 11)]
    write_rows(tmp_path / "labels/01-Light/clip.ann", rows, " ")
    [sequence] = load_dataset(tmp_path / part)
    assert (sequence.name, np.flatnonzero(sequence.labelled).tolist()) == ("clip", [0, 5, 10])
    assert shows_its_labels(sequence)


def test_uav123_cuts_videos_into_parts(tmp_path):
    for video in ("bird1", "car1"):
        write_images(tmp_path / "data_seq/UAV123" / video, 12)
    parts = {"bird1_1": BOXES[:3], "bird1_2": BOXES[7:], "car1_1": BOXES[:4], "car1_2": BOXES[4:]}
    for name, boxes in parts.items():
        write_rows(tmp_path / f"anno/UAV123/{name}.txt", one_based(boxes))
    write_rows(tmp_path / "anno/UAV123/att/car1_1.txt", [[0, 0, 1] + [0] * 9])
    write_rows(tmp_path / "anno/UAV20L/car1.txt", one_based(BOXES))
    with pytest.raises(ValueError, match=r"12 frames but 3 labels.*configSeqs"):
        load_dataset(tmp_path)
    line = "struct('name','{}','path','C:\\bird1\\','startFrame',{},'endFrame',{},'nz',6),...\n"
    (tmp_path / "configSeqs.m").write_text(line.format("bird1_1", 1, 3) + line.format("bird1_2", 8, 12))
    sequences = load_dataset(tmp_path) + load_dataset(tmp_path / "anno/UAV20L")
    assert [sequence.name for sequence in sequences] == [*parts, "car1"]
    assert all(map(shows_its_labels, sequences))
    assert sequences[2].attributes == ("low resolution",)
    assert [own.name for own in load_dataset(tmp_path / "data_seq/UAV123/car1")] == ["car1_1", "car1_2"]


def test_an_image_folder_beside_a_label_file(tmp_path):
    write_images(tmp_path / "frames", 12)
    write_rows(tmp_path / "boxes.csv", BOXES)
    write_rows(tmp_path / "anno/copy.txt", BOXES)
    [sequence] = load_dataset(tmp_path)
    assert shows_its_labels(sequence)


def test_absent_frames_of_tlp_got10k_and_lasot(tmp_path):
    absent = np.arange(12) == 4
    for folder in ("tlp/img", "got", "cat/cat-1/img"):
        write_images(tmp_path / folder, 12)
    write_rows(tmp_path / "tlp/groundtruth_rect.txt", np.column_stack([range(1, 13), BOXES, absent]))
    write_rows(tmp_path / "got/groundtruth.txt", BOXES)
    write_rows(tmp_path / "got/absence.label", absent * 1)
    write_rows(tmp_path / "cat/cat-1/groundtruth.txt", one_based(BOXES))
    write_rows(tmp_path / "cat/cat-1/out_of_view.txt", [absent * 1])
    sequences = load_dataset(tmp_path)
    assert [sequence.layout for sequence in sequences] == ["lasot", "got10k", "tlp"]
    for sequence in sequences:
        assert (sequence.labelled == ~absent).all()
        assert shows_its_labels(sequence)


@pytest.mark.parametrize("labels", ["clip.csv", "boxes.txt", "groundtruth.txt"])
@pytest.mark.parametrize("pointed_at", [".", "clip.avi", "labels"])
def test_a_video_beside_a_label_file(tmp_path, labels, pointed_at):
    write_video(tmp_path / "clip.avi", 12)
    write_rows(tmp_path / labels, BOXES)
    [sequence] = load_dataset(tmp_path / pointed_at.replace("labels", labels))
    assert shows_its_labels(sequence)
    assert np.array_equal(sequence.frame(-1), list(sequence.frames())[-1])


@pytest.mark.parametrize("labels", [11, 13])
def test_a_mismatch_names_both_counts(tmp_path, labels):
    write_otb(tmp_path / "a")
    write_rows(tmp_path / "a/groundtruth_rect.txt", square_boxes(labels))
    write_video(tmp_path / "b/clip.avi", 12)
    write_rows(tmp_path / "b/clip.txt", square_boxes(labels))
    for folder in "ab":
        with pytest.raises(ValueError, match=f"12 frames but {labels} labels"):
            load_dataset(tmp_path / folder)


def test_a_sequence_without_labels_is_not_passed_over(tmp_path):
    write_otb(tmp_path / "a")
    write_images(tmp_path / "b/img", 3)
    with pytest.raises(ValueError, match="b has frames but no label"):
        load_dataset(tmp_path)


def test_a_link_back_up_the_tree_is_followed_once(tmp_path):
    write_otb(tmp_path / "set/a")
    (tmp_path / "set/again").symlink_to(tmp_path)
    assert [sequence.name for sequence in load_dataset(tmp_path)] == ["a"]


def test_choosing_sequences():
    names = ["otb/Car1", "otb/Car10", "otb/Jogging.1", "otb/Jogging.2", "vot/car1"]
    assert choose(names, ["car1"]) == ["otb/Car1", "vot/car1"]
    assert choose(names, ["otb", "!Car*"]) == choose(names, ["jogging"]) == names[2:4]
    assert choose(names, ["Jogging-2"]) == ["otb/Jogging.2"]
    with pytest.raises(ValueError, match="no sequence matches 'bus'"):
        choose(names, ["bus"])
