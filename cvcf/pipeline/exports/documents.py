"""COCO's JSON, and CVAT's XML for video (version 1.1)."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cvcf.boxes import Box
from cvcf.pipeline.exports.base import Document, frame_stem, labels
from cvcf.pipeline.rows import Row
from cvcf.video import Picture, Source


class Coco(Document):
    """Images without a label are left out. A video's are named as in the YOLO folder."""

    def __init__(self, path: Path, source: Source) -> None:
        super().__init__(path, source)
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        self._categories: dict[str, int] = {}

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Collect a picture's labels."""
        found, image_id = list(labels(picture, rows)), picture.index + 1  # COCO's tools take id 0 for none.
        if found:
            name = picture.file.name if picture.file else f"{frame_stem(picture.index)}.jpg"
            width, height = picture.size
            self._images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for row, box in found:
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": image_id,
                    "category_id": self._categories.setdefault(row.name, len(self._categories) + 1),
                    "bbox": [round(value, 2) for value in box],
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                    "segmentation": [],
                    "track_id": row.target,
                }
            )

    def _text(self) -> str:
        categories = [{"id": id, "name": name, "supercategory": ""} for name, id in self._categories.items()]
        content = {"images": self._images, "annotations": self._annotations, "categories": categories}
        return json.dumps({"info": {}, "licenses": [], **content})


class Cvat(Document):
    """CVAT keeps a box on screen until one marked `outside`, and imports only those marked `keyframe`."""

    def __init__(self, path: Path, source: Source) -> None:
        super().__init__(path, source)
        self._tracks: dict[int, Element] = {}
        self._shown: dict[int, Box] = {}
        self._last, self._size = 0, (0, 0)

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Collect a picture's labels."""
        self._last, self._size = picture.index, picture.size
        boxes = {}
        for row, box in labels(picture, rows):
            if row.target not in self._tracks:
                self._tracks[row.target] = Element(
                    "track", id=str(row.target), label=row.name, source="semi-auto"
                )
            boxes[row.target] = box
        self._show(picture.index, boxes)

    def _show(self, frame: int, boxes: dict[int, Box]) -> None:
        for target, (x, y, w, h) in (self._shown | boxes).items():
            corners = {"xtl": x, "ytl": y, "xbr": x + w, "ybr": y + h}
            flags = {"frame": frame, "outside": int(target not in boxes), "occluded": 0, "keyframe": 1}
            texts = {key: str(round(value, 2)) for key, value in (flags | corners).items()}
            SubElement(self._tracks[target], "box", texts, z_order="0")
        self._shown = boxes

    def _text(self) -> str:
        length = self._source.length() if self._source.seekable else self._last + 1
        if self._last + 1 < length:
            self._show(self._last + 1, {})
        root = Element("annotations")
        SubElement(root, "version").text = "1.1"
        task = SubElement(SubElement(root, "meta"), "task")
        _add_texts(task, size=length, mode="interpolation", start_frame=0, stop_frame=length - 1)
        names = SubElement(task, "labels")
        for name in dict.fromkeys(track.attrib["label"] for track in self._tracks.values()):
            _add_texts(SubElement(names, "label"), name=name, type="rectangle", attributes="")
        _add_texts(SubElement(task, "original_size"), width=self._size[0], height=self._size[1])
        root.extend(track for _, track in sorted(self._tracks.items()))
        indent(root)
        # ASCII with character references reads as UTF-8, whatever the encoding of stdout.
        return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root).decode()


def _add_texts(parent: Element, **texts: object) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = str(text)
