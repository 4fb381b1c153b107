import numpy as np
import pytest

from cvcf.evaluation.formats.labels import read_labels

BOXES = [[10.5, 20, 30, 40], [11, 21, 31, 41]]


def read(tmp_path, text, origin=0):
    path = tmp_path / "labels.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(path, origin)


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\n11,21,31,41",
        "10.5\t20\t30\t40\r\n11 21  31 41\r\n",
        "10.5, 20, 30, 40,\r11, 21, 31, 41,\r",
        "\ufeff10.5;20;30;40\n\n;;;\n11;21;31;41\n\n",
        "10,5;20;30;40\n11;21;31;41\n",
        "10,5\t20\t30\t40\n11\t21\t31\t41\n",
        '"10,5",20,30,40\n"11","21","31","41"\n',
        "Labels of take 2\n\nX,Y,Width,Height\n10.5,20,30,40\n11,21,31,41\n",
        "# y x h w\n20 10.5 40 30\n# halfway\n21 11 41 31\n",
        "file,x,y,w,h,note\na.jpg,10.5,20,30,40,checked\nb.jpg,11,21,31,41,\n",
        "# Format: x, y, w, h\n10.5,20,30,40\n11,21,31,41\n",
        "x1,y1,x2,y2\n10.5,20,40.5,60\n11,21,42,62\n",
        "x0,y0,x1,y1\n10.5,20,40.5,60\n11,21,42,62\n",
        "cx,cy,w,h\n25.5,40,30,40\n26.5,41.5,31,41\n",
        "1,10.5,20,30,40\n2,11,21,31,41\n",
        "frame,target,x,y,w,h,found,score\n0,0,10.5,20,30,40,1,0.9\n1,0,11,21,31,41,True,0.8\n",
    ],
)
def test_every_spelling_gives_the_same_boxes(tmp_path, text):
    assert read(tmp_path, text).boxes.tolist() == BOXES


@pytest.mark.parametrize("row", ["NaN,NaN,NaN,NaN", "nan", "0,0,0,0", "5,5,-1,4", "0"])
def test_a_row_without_a_box_keeps_its_place(tmp_path, row):
    boxes = read(tmp_path, f"1,1,5,5\n{row}\n3,3,5,5\n", origin=1).boxes
    np.testing.assert_array_equal(boxes, [[0, 0, 5, 5], [np.nan] * 4, [2, 2, 5, 5]])


def test_a_rotated_box_becomes_an_upright_one_of_equal_area(tmp_path):
    boxes, polygons = read(tmp_path, "10,0,20,10,10,20,0,10\n1,2,3,4\n")
    side = np.sqrt(200)
    np.testing.assert_allclose(boxes, [[10 - side / 2, 10 - side / 2, side, side], [1, 2, 3, 4]])
    assert polygons[0].tolist() == [[10, 0], [20, 10], [10, 20], [0, 10]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4\n1,2,x,4\n", "line 2: 'x' is not a number"),
        ("1,2,3,4\n\n1,2,3\n", "line 3: expected 4 numbers"),
        ("1,2,3,4\n1,,3,4\n", "line 2: '' is not a number"),
        ("1,1,2,3,4\n3,1,2,3,4\n", "line 2: expected frame 2"),
        ("1,5 2,5 3,5 4,5\n", "separators or decimal points"),
        ("m1,2,3,4,5,6\n", "masks are not supported"),
        ("1,2,3,4\n#N/A,2,3,4\n", "line 2: '#N/A' is not a number"),
        ("x,y,w,h\n", "no rows"),
        ("1,2,3,4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
