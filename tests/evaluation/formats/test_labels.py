import cv2
import numpy as np
import pytest

from cvcf.evaluation.formats.labels import read_labels

BOXES = [[10.5, 20, 30, 40], [11, 21, 31, 41]]


def read(tmp_path, text, origin=0):
    path = tmp_path / "labels.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(path, origin, lambda: (200, 100))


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
        "id,frame,x,y,w,h\n7,1,10.5,20,30,40\n8,2,11,21,31,41\n",
        "frame,target,x,y,w,h\na.jpg,car,10.5,20,30,40\nb.jpg,car,11,21,31,41\n",
        "file,x1,y1,x2,y2\n,px,px,px,px\na.jpg,10.5,20,40.5,60\nb.jpg,11,21,42,62\n",
        "xtl,ytl,xbr,ybr\n10.5,20,40.5,60\n11,21,42,62\n",
        "file,width,height,class,xmin,ymin,xmax,ymax\na b.jpg,200,100,a dog,10.5,20,40.5,60\n"
        "b,200,100,,11,21,42,62",
        "X Min;Y Min;X Max;Y Max\n# checked\n10,5;20;40,5;60\n11;21;42;62\n",
        "bbox_x1,bbox_y1,bbox_x2,bbox_y2\n10.5,20,40.5,60\n11,21,42,62\n",
        "y0,x0,y1,x1\n20,10.5,60,40.5\n21,11,62,42\n",
        "centroid_x,centroid_y,Width (px),Height (px)\n25.5,40,30,40\n26.5,41.5,31,41\n",
        "width,height,bbox_x,bbox_y,bbox_width,bbox_height\n200,100,10.5,20,30,40\n200,100,11,21,31,41\n",
        " ,X,Y,BX,BY,Width,Height\n1,25.5,40,10.5,20,30,40\n2,26.5,41.5,11,21,31,41\n",
        "cx,cy,w,h\n0.1275,0.4,0.15,0.4\n0.1325,0.415,0.155,0.41\n",
        "3 0.1275 0.4 0.15 0.4\n3 0.1325 0.415 0.155 0.41\n",
        "x1,x2,x3,x4,y1,y2,y3,y4\n10.5,40.5,40.5,10.5,20,20,60,60\n11,42,42,11,21,21,62,62\n",
        "1,10.5,20,30,40,0.93\n2,11,21,31,41,0.2\n",
        "1,10.5,20,30,40,1\n2,11,21,31,41,1\n",
        "1,10.5,20,30,40,93\n2,11,21,31,41,20\n",
        "10.5,20,30,40,0.93\n11,21,31,41,0.2\n",
        "1,1,10.5,20,30,40,1,-1,-1,-1\n2,1,11,21,31,41,1,-1,-1,-1\n",
        "1,7,10.5,20,30,40,1,4,0,2\n2,7,11,21,31,41,1,4,1,0\n",
        "2,7,11,21,31,41,1,1,0.25\n1,7,10.5,20,30,40,1,1,1\n",
        "frame,target,x,y,w,h,found,score,time,angle,keyframe,name\n7,0,10.5,20,30,40,1,0.9,0.2,3,1,a;b c\n"
        '8,0,11,21,31,41,1,0.8,,4,0,"a, b"\n',
    ],
)
def test_every_spelling_gives_the_same_boxes(tmp_path, text):
    np.testing.assert_allclose(read(tmp_path, text).boxes, BOXES, rtol=1e-12)


def test_a_mask_reads_as_its_bounding_box(tmp_path):
    rng = np.random.default_rng(0)
    masks = [(rng.random((6, 9)) < share).astype(np.uint8) for share in rng.uniform(0.01, 0.2, 200)]
    runs = (np.diff(np.flatnonzero(np.diff(mask.ravel(), prepend=0, append=2)), prepend=0) for mask in masks)
    boxes = read(tmp_path, "".join(f"m30,20,9,6,{','.join(map(str, own))}\n" for own in runs)).boxes
    expected = [np.add(cv2.boundingRect(own), (30, 20, 0, 0)) if own.any() else [np.nan] * 4 for own in masks]
    np.testing.assert_array_equal(boxes, expected)


def test_an_empty_box_is_an_absence_and_a_skipped_frame_is_unknown(tmp_path):
    labels = read(tmp_path, "frame,x,y,w,h\n1,1,2,3,4\n2,,,,\n4,1,2,3,4\n")
    assert np.isnan(labels.boxes[:, 0]).tolist() == [False, True, True, False]
    assert labels.unknown.tolist() == [False, False, True, False]


@pytest.mark.parametrize("row", ["NaN,NaN,NaN,NaN", "nan", "0,0,0,0", "5,5,-1,4", "0"])
def test_a_row_without_a_box_keeps_its_place(tmp_path, row):
    boxes = read(tmp_path, f"1,1,5,5\n{row}\n3,3,5,5\n", origin=1).boxes
    np.testing.assert_array_equal(boxes, [[0, 0, 5, 5], [np.nan] * 4, [2, 2, 5, 5]])


def test_a_rotated_box_becomes_an_upright_one_of_equal_area(tmp_path):
    labels = read(tmp_path, "10,0,20,10,10,20,0,10\n1,2,3,4\n")
    boxes, polygons = labels.boxes, labels.polygons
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
        ("frame,id,x,y,w,h,score,a,b\n1,1,2,3,4,5,1,a,b\nTotal\n", "line 3"),
        ("a,b,c,d\n10,20,30,40\n", "header a, b, c, d does not say"),
        ("bbox-0,bbox-1,bbox-2,bbox-3\n10,20,30,40\n", "does not say"),
        ("x,y,x,y\n10,20,30,40\n", "does not say"),
        ("# x y radius angle\n10 20 30 40\n", "does not say"),
        ("cx,cy,w,h,angle\n10,20,30,40,15\n", "give the four corners"),
        ("0.2,0.3,0.1,0.1\n", "x,y,w,h or cx,cy,w,h"),
        ("1,10,20,30,40,1\n2,10,20,30,40,0\n", "lost or found"),
        ("1,10,20,30,40,93\n2,10,20,30,40,91\n", "frame,id,x,y,w,h or"),
        ("frame,x,y,w,h\n1,1,2,3,4\n1,1,2,3,4\n", "several rows for frame 1"),
        ("1,1,10,20,30,40,1,-1,-1,-1\n1,2,10,20,30,40,1,-1,-1,-1\n", "2 targets"),
        ("1,2,3,4\n#N/A,2,3,4\n", "line 2: '#N/A' is not a number"),
        ("x,y,w,h\n", "no rows"),
        ("1,2,3,4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)
