"""Each format, read by a library that knows it."""

import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from cvcf.pipeline import Row
from cvcf.pipeline.exports import export_to
from cvcf.pipeline.exports.plot import Plot
from cvcf.pipeline.targets.box_files import read_keyframes
from cvcf.video import open_source
from tests.clips import number_of, numbered, write_clip

ODD_NAME = 'café "$a_{" <b>, & c: #1'
# Frame, target, box, found. Target 0 is lost in frames 2 and 3; target 5 comes late, at the edge, and goes.
PATHS = [(frame, 0, (10.5 + frame, 4, 20, 16), frame not in (2, 3)) for frame in range(6)]
PATHS += [(frame, 5, (118, -4, 20, 12), True) for frame in (3, 4)]
ROWS = [
    Row(
        frame, frame / 25, target, ODD_NAME if target else "car", int(frame == 0), box, found, 0.75, 0, (1, 1)
    )
    for frame, target, box, found in sorted(PATHS)
]
LABELS = [
    (r.frame, r.name, [118, 0, 128, 8] if r.target else [r.box[0], 4, r.box[0] + 20, 20])
    for r in ROWS
    if r.found
]


@pytest.fixture
def export(tmp_path):
    """Write ROWS for the first six of eight frames."""
    source = open_source(write_clip(tmp_path / "in.mp4", numbered(8)))

    def write(name, format=None, rows=ROWS, exporter=None):
        exporter = exporter or export_to(tmp_path / name, format, source)
        for picture in source.between(0, 5):
            exporter.write(picture, [row for row in rows if row.frame == picture.index])
        exporter.close()
        return tmp_path / name

    return write


def labels_of(dataset):
    return [
        (number_of(image), dataset.classes[kind], np.round(box, 2).tolist())
        for _, image, found in sorted(dataset, key=lambda item: item[0])
        for box, kind in zip(found.xyxy.astype(float), found.class_id, strict=True)
    ]


def test_supervision_reads_yolo_and_coco_with_the_same_images(export):
    datasets = pytest.importorskip("supervision").DetectionDataset
    folder = export("set", "yolo")
    images = str(folder / "images")
    yolo = datasets.from_yolo(images, str(folder / "labels"), str(folder / "data.yaml"))
    assert labels_of(yolo) == labels_of(datasets.from_coco(images, str(export("a.JSON")))) == LABELS
    assert len(yolo) == 5


def test_pycocotools_scores_coco_as_perfect(export):
    coco = pytest.importorskip("pycocotools.coco").COCO(export("a.json"))
    kinds = {category["name"]: number for number, category in coco.cats.items()}
    guesses = [
        {"image_id": frame + 1, "category_id": kinds[name], "bbox": [a, b, c - a, d - b], "score": 1}
        for frame, name, (a, b, c, d) in LABELS
    ]
    scores = pytest.importorskip("pycocotools.cocoeval").COCOeval(coco, coco.loadRes(guesses), "bbox")
    scores.evaluate(), scores.accumulate(), scores.summarize()
    assert scores.stats[0] == pytest.approx(1)


def test_trackeval_reads_mot(export, tmp_path):
    reader = pytest.importorskip("trackeval.datasets").MotChallenge2DBox
    (tmp_path / "cvcf" / "data").mkdir(parents=True)
    path = export("cvcf/data/clip.txt", "mot")
    config = {"TRACKERS_FOLDER": str(tmp_path), "GT_LOC_FORMAT": str(path), "SEQ_INFO": {"clip": 8}}
    config |= {"SKIP_SPLIT_FOL": True, "TRACKERS_TO_EVAL": ["cvcf"], "BENCHMARK": "MOT15"}
    data = reader(config).get_raw_seq_data("cvcf", "clip")
    read = [
        (frame, target - 1, tuple(box - (1, 1, 0, 0)))
        for frame in range(8)
        for target, box in zip(data["tracker_ids"][frame], data["tracker_dets"][frame], strict=True)
    ]
    assert read == [(row.frame, row.target, row.box) for row in ROWS if row.found]


def test_cvat_shows_a_box_until_it_is_outside(export):
    root, shown = ElementTree.parse(export("a.xml")).getroot(), []
    for frame in range(int(root.findtext("meta/task/size"))):
        for track in root.iter("track"):
            *_, box = (
                None,
                *(box for box in track if int(box.get("frame")) <= frame and box.get("keyframe") == "1"),
            )
            if box is not None and box.get("outside") == "0":
                shown.append(
                    (frame, track.get("label"), [float(box.get(k)) for k in ("xtl", "ytl", "xbr", "ybr")])
                )
    assert shown == LABELS
    assert [name.text for name in root.findall("meta/task/labels/label/name")] == ["car", ODD_NAME]


def test_json_lines_have_no_box_for_a_lost_target(export):
    lines = [json.loads(line) for line in export("a.jsonl").read_text().splitlines()]
    assert [(line["x"], line["name"]) for line in lines] == [
        (r.box[0] if r.found else None, r.name) for r in ROWS
    ]


def test_a_yolo_folder_loses_only_its_own_old_frames(export, tmp_path):
    (export("set", "yolo") / "images" / "mine.jpg").touch()
    folder = export("set", "yolo", ROWS[:1])
    names = sorted(path.name for path in folder.glob("*/*"))
    assert names == ["frame_000000.jpg", "frame_000000.txt", "mine.jpg"]
    with pytest.raises(FileExistsError, match="neither empty nor an earlier export"):
        export("set/images", "yolo")


def test_the_plot_marks_the_lost_span(export, tmp_path):
    plot = Plot(tmp_path / "a.png", backdrop=True)
    assert cv2.imread(str(export("a.png", exporter=plot))) is not None
    axes = next(axes for axes in plot.figure().axes if axes.get_ylabel().startswith("x of"))
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [20.5, 21.5, np.nan, np.nan, 24.5, 25.5])
    assert [(span.get_x(), span.get_width()) for span in axes.patches] == [pytest.approx((0.04, 0.12))]


def test_our_csv_reads_back_as_its_keyframes(export):
    rows = [row._replace(keyframe={0: 1, 3: 1, 5: -1}.get(row.frame, 0)) for row in ROWS]
    assert read_keyframes(export("a.txt", rows=rows)) == [
        ((10.5, 4, 20, 16), 0, "car", 0),
        ((13.5, 4, 20, 16), 3, "car", 0),  # Marked, though `found` still says 0.
        ((118, -4, 20, 12), 3, ODD_NAME, 5),
        (None, 5, "car", 0),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "frame,target,x,y,w,h,found,score\n4,0,1.5,2,3,4,1,1.000\n5,0,9,9,9,9,1,0.9\n",
        "\ufeffMine\r\n\r\nFrame;ID;X;Y;W;H;Keyframe\r\n4;0;1,5;2;3;4;TRUE\r\n;;;;;;\r\n5;0;9;9;9;9;\r\n",
        'h, w, y, x, frame\n4, 3, 2, "1,5", 4.0\n',
        "frame\tid\tleft\ttop\twidth\theight\n4\t0\t1.5\t2\t3\t4",
    ],
)
def test_boxes_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_keyframes(tmp_path / "a.csv") == [((1.5, 2, 3, 4), 4, None, 0)]


@pytest.mark.parametrize("text", ["1,505.50", "1.505,50", "1\xa0505,5", "1505,500"])
def test_thousands_are_read_where_they_cannot_be_decimals(tmp_path, text):
    (tmp_path / "a.csv").write_text(f"x;y;w;h\n{text};2;3;4", encoding="utf-8")
    assert read_keyframes(tmp_path / "a.csv")[0].box == (1505.5, 2, 3, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4", "no header"),
        ("x,y,w,h\n1,2,3,4\n1,5,2,3,4", "line 3: there are more values"),
        ("x;y;w;h\n1,234;2;3;4", "decimals or thousands"),
        ("x,y,w,h\n1,2,3", "line 2: h must be a number"),
        ("frame,x,y,w,h\n0.5,1,2,3,4", "frame must be a whole number"),
        ("target,x,y,w,h,keyframe\n0,1,2,3,4,1\n1,1,2,3,4,0", "no keyframe for target 1"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_keyframes(tmp_path / "a.csv")
