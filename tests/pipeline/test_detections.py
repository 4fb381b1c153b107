import json

import pytest

from cvcf.pipeline.targets.detection_files import DetectionFile
from tests.clips import COUNT, assert_follows, box_text, table, true_box


def written(path, pairs, tail="0.9,-1,-1,-1"):
    lines = []
    for frame, target in pairs:
        x, y, w, h = true_box(frame, target)
        lines.append(f"{frame + 1},-1,{x + 1},{y + 1},{w},{h},{tail}\n")
    path.write_text("".join(lines))
    return path


@pytest.fixture
def sparse(tmp_path):
    return written(tmp_path / "det.txt", [(f, t) for f in range(0, COUNT, 5) for t in (0, 1)])


def test_detections_on_some_frames_give_rows_on_all(track, clip, sparse):
    status, text, _ = track(clip, "--detections", sparse)
    assert status == 0 and table(text)[0]["box"] == true_box(0)
    assert_follows(text)
    assert_follows(track(clip, "--detections", sparse, "--start", 10, "--end", 17)[1], range(10, 18))


def test_a_given_box_keeps_its_name_and_gets_no_twin(track, clip, sparse):
    text = track(clip, "--detections", sparse, "--box", f"ball={box_text(0)}")[1]
    assert_follows(text)
    assert [row["name"] for row in table(text)[-2:]] == ["ball", "object"]


def test_targets_come_and_go_in_every_output_and_the_result_can_be_read_again(track, clip, tmp_path):
    pairs = [*((f, 0) for f in range(3, 10)), *((f, 1) for f in range(20, COUNT))]
    options = ("--detections", written(tmp_path / "det.txt", pairs, "0.9,2,1"), "--patience", 4)
    assert track(clip, *options, "-o", "out.csv", "--render", "out.mp4", "--plot", "out.png")[0] == 0
    rows = table((tmp_path / "out.csv").read_text())
    spans = [(f, 0) for f in range(3, 15)] + [(f, 1) for f in range(20, COUNT)]
    assert [(row["frame"], row["target"]) for row in rows] == spans
    assert [(row["frame"], row["keyframe"]) for row in rows if row["keyframe"]] == [(3, 1), (14, -1), (20, 1)]
    again = table(track(clip, "--boxes", "out.csv", "--direction", "forward")[1])
    assert [(row["frame"], row["target"]) for row in again] == spans
    coco = json.loads(track(clip, *options, "--format", "coco")[1])
    assert [kind["name"] for kind in coco["categories"]] == ["class 2"] and len(coco["annotations"]) == 21


def test_a_target_that_is_recalled_keeps_its_number(track, clip, tmp_path):
    pairs = [(f, 0) for f in (*range(10), *range(20, COUNT))]
    rows = table(track(clip, "--detections", written(tmp_path / "det.txt", pairs), "--patience", 4)[1])
    assert [(row["frame"], row["target"]) for row in rows] == [
        (f, 0) for f in range(COUNT) if not 14 < f < 20
    ]
    assert [(row["frame"], row["keyframe"]) for row in rows if row["keyframe"]] == [(0, 1), (14, -1), (20, 1)]


@pytest.mark.parametrize("header", ["", "frame,id,x,y,w,h,score,class\n"])
def test_a_number_in_brackets_is_negative(tmp_path, header):
    (tmp_path / "det.txt").write_text(header + "1,(1),(4.5),21,30,40,0.9,(1)\n")
    seen = DetectionFile(tmp_path / "det.txt").at(0)
    assert (seen.xywh.tolist(), seen.class_id.tolist()) == ([[-5.5, 20, 30, 40]], [-1])


@pytest.mark.parametrize(
    ("listed", "empty"),
    [((0, 1, 2, 5), {3, 4, *range(6, 35)}), ((0, 10, 30), {20}), ((0, 9, 21, 30), set()), ((4,), set())],
)
def test_a_frame_without_rows_is_empty_only_if_the_detector_was_due(tmp_path, listed, empty):
    file = DetectionFile(written(tmp_path / "det.txt", [(frame, 0) for frame in listed]))
    counts = {frame: len(seen) for frame in range(35) if (seen := file.at(frame)) is not None}
    assert counts == dict.fromkeys(listed, 1) | dict.fromkeys(empty, 0)


@pytest.mark.parametrize(
    "text",
    [
        "1 -1 11 21 30.5 40 0.9\r\n",
        "Run 4\n\nframe;id;bb_left;bb_top;bb_width;bb_height;conf;x;y;z\n1;-1;11;21;30,5;40;0,9;-1;-1;-1\n",
        "score,x1,y1,x2,y2,frame,label\n0.9,11,21,41.5,61,1,car\n",
    ],
)
def test_other_layouts_give_the_same_detection(tmp_path, text):
    (tmp_path / "det.txt").write_text(text)
    seen = DetectionFile(tmp_path / "det.txt").at(0)
    assert (seen.xywh.tolist(), seen.confidence.tolist()) == ([[10, 20, 30.5, 40]], [0.9])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0,-1,9,9,9,9,1", "", "line 1: the frame must be"),
        ("1,-1,9,9,9,9,1\n2,-1,9,9,-9,9,1", "", "line 2: the box has a negative"),
        ("1,-1,9,9,9,9,1\n2,-1,9,9", "", "line 2: there are 4 numbers"),
        ('1,-1,31,9,9,9,1\n1,-1,"1,258",9,9,9,1', "", "line 2: a number such as 1,250"),
        ("1,9,9,9,9,1", "", "frame,id,x,y,w,h,score"),
        ("1,-1,.1,.1,.2,.2,1", "", "in pixels"),
        ("1,-1,9,9,9,9,0.2", "", "lower --start-score"),
        ("99,-1,9,9,9,9,1", "", "has 30 frames"),
        ("1,-1,9,9,9,9,1", "--direction both", "followed forward"),
        ("1,-1,9,9,9,9,1", "--blur --render out.mp4", "until it is detected"),
        ("1,-1,9,9,9,9,1", "--patience -1", "patience must be"),
        ("1,-1,9,9,9,9,1", "-o det.txt", "det.txt"),
    ],
)
def test_bad_detections_name_the_cause(track, clip, tmp_path, text, options, cause):
    (tmp_path / "det.txt").write_text(text)
    status, rows, message = track(clip, "--detections", "det.txt", *options.split())
    assert (status, rows, (tmp_path / "det.txt").read_text()) == (1, "", text) and cause in message
