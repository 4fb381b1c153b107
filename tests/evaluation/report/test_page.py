import base64
import re

import cv2
import numpy as np
import pytest

from cvcf.evaluation import evaluate
from tests.evaluation.scenes import Spotter, Still, square_boxes, square_frames, write_otb, write_rows


def test_the_report_stands_alone_and_keeps_labels_as_text(tmp_path):
    write_otb(tmp_path / "set/Fish")
    label = "../<script>$\\frac$"
    evaluate(tmp_path / "set", {label: Still, "_b": Spotter}, output=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    # Two plots overall, two for Fish's one attribute, and the picture of the start.
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 5
    assert "_b [0.952]" in (tmp_path / "out/plots/ope/success.svg").read_text()
    assert len(list((tmp_path / "out/results").iterdir())) == 2


@pytest.mark.contrib
@pytest.mark.parametrize("kind", ["uint16", "float32"])
def test_the_first_failure_is_pictured_from_a_dim_tiff_stack(tmp_path, kind):
    pages = [(frame[..., 0] // 8).astype(kind) + 7800 for frame in square_frames(30)]
    cv2.imwritemulti(str(tmp_path / "film.tif"), pages)
    write_rows(tmp_path / "film.csv", square_boxes(30))
    summary = evaluate(tmp_path / "film.tif", [Still, "cv2.KCF"], output=tmp_path / "out").summary
    assert summary["cv2.KCF"]["op"] == 1
    page = (tmp_path / "out/report.html").read_text()
    assert "Still, frame 17: off the target" in page  # An overlap of 3/37.
    assert "cv2.KCF, frame" not in page
    _, failure = re.findall(r"image/jpeg;base64,([^\"]+)", page)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(failure), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert cv2.boundingRect((picture > 127).astype(np.uint8)) == (27, 20, 20, 20)
