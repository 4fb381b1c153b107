import numpy as np
import pytest

from cvcf.evaluation import load_dataset
from tests.evaluation.scenes import one_based, shows_its_labels, square_boxes, write_images, write_rows

BOXES = square_boxes(12)


@pytest.mark.parametrize("part", [".", "walk", "walk.txt"])
def test_an_image_folder_beside_its_labels(tmp_path, part):
    write_images(tmp_path / "walk", 12)
    write_rows(tmp_path / "walk.txt", BOXES)
    [sequence] = load_dataset(tmp_path / part)
    assert sequence.name == "walk"
    assert shows_its_labels(sequence)


@pytest.mark.parametrize(("extra", "length"), [(0, 12), (1, 12), (-1, 11)])
def test_nfs_takes_every_eighth_label_and_forgives_one_row(tmp_path, extra, length):
    for rate, step in (("30", 8), ("240", 1)):
        write_images(tmp_path / "car" / rate / "car", 12)
        boxes = square_boxes(12 + extra).repeat(step, axis=0)
        boxes[np.arange(len(boxes)) % step > 0] += 5
        rows = (f'0 {x} {y} {x + w} {y + h} {t} 0 0 1 "red car"\n' for t, (x, y, w, h) in enumerate(boxes))
        (tmp_path / "car" / rate / "car.txt").write_text("".join(rows))
    sequences = load_dataset(tmp_path)
    assert {own.name: len(own) for own in sequences} == {"30/car": length, "240/car": length}
    assert all(map(shows_its_labels, sequences))


def test_temple_color_goes_by_the_images_numbers(tmp_path):
    write_images(tmp_path / "img", 12)
    (tmp_path / "img/0001.png").unlink()
    write_rows(tmp_path / "Walk_gt.txt", one_based(BOXES[3:10]))
    (tmp_path / "Walk_frames.txt").write_text("4,10")
    (tmp_path / "Walk_att.txt").write_text("SV\nOCC\n")
    [sequence] = load_dataset(tmp_path)
    assert shows_its_labels(sequence)
    assert sequence.attributes == ("scale variation", "occlusion")
    (tmp_path / "img/0005.png").unlink()
    with pytest.raises(ValueError, match="lacks some of the images 4 to 10"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("images", "labels"), [("a/img1", "a/gt/gt.txt"), ("sequences/a", "annotations/a.txt"), ("a", "a.csv")]
)
def test_each_id_of_a_mot_file_is_a_target(tmp_path, images, labels):
    write_images(tmp_path / images, 12)
    frames = {3: [1, 2, 3], 8: [5, 6, 9], 9: [1, 2]}
    rows = [[t, own, *BOXES[t - 1], own != 9, 1, 0, 0] for own in frames for t in frames[own]]
    write_rows(tmp_path / labels, sorted(rows))
    first, second = load_dataset(tmp_path)
    assert (first.name, second.name, second.first_frame) == ("a.3", "a.8", 4)
    assert second.absent.tolist() == [False, False, True, True, False]
    assert shows_its_labels(first)
    assert shows_its_labels(second)


@pytest.mark.parametrize(("frames", "base"), [([0, 5, 9], 0), ([2, 5, 11], 1), ([2, 5, 9], None)])
def test_some_frames_may_be_labelled_if_it_is_clear_how_they_count(tmp_path, frames, base):
    write_images(tmp_path / "a", 12)
    write_rows(tmp_path / "a.csv", [[t + (base or 0), *BOXES[t]] for t in frames])
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n" + (tmp_path / "a.csv").read_text())
    if base is None:
        with pytest.raises(ValueError, match="from 0 or from 1"):
            load_dataset(tmp_path)
    else:
        [sequence] = load_dataset(tmp_path)
        assert shows_its_labels(sequence)
        assert not sequence.absent.any()


def test_a_vots_test_sequence_has_one_mask(tmp_path):
    write_images(tmp_path / "color", 12)
    (tmp_path / "sequence").write_text("channels.color=color/%08d.png\n")
    (tmp_path / "groundtruth_1.txt").write_text("m10,20,20,20,0,400\n")
    [sequence] = load_dataset(tmp_path)
    assert (len(sequence), sequence.boxes[0].tolist()) == (12, [10, 20, 20, 20])
