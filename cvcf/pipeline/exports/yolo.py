"""A YOLO dataset: images/, labels/ and data.yaml."""

import json
import re
from pathlib import Path

import cv2

from cvcf.pipeline.exports.base import STDOUT, frame_stem, labels
from cvcf.pipeline.rows import Row
from cvcf.video import Picture, Source, to_bgr
from cvcf.video.writing import check_writable

_MARK = "# Written by cvcf track, which replaces this folder's frames when it writes here again.\n"
_OURS = re.compile(r"frame_\d+\.(jpg|txt)")


class Yolo:
    """Frames without a label are left out: a trainer would learn that they show no target."""

    def __init__(self, path: Path, source: Source) -> None:
        if path == STDOUT:
            raise ValueError("--format yolo writes a folder; name it with --output")
        self._folder, self._index = path, path / "data.yaml"
        if path.is_file():
            raise NotADirectoryError(f"cannot write the folder {path}: it is a file")
        is_ours = self._index.is_file() and self._index.read_bytes().startswith(_MARK.strip().encode())
        if path.is_dir() and not is_ours and any(not child.name.startswith(".") for child in path.iterdir()):
            raise FileExistsError(f"cannot write {path}: it is neither empty nor an earlier export")
        check_writable(self._index if path.is_dir() else path)
        self._classes: dict[str, int] = {}
        self._begun = False

    def write(self, picture: Picture, rows: list[Row]) -> None:
        """Save a picture and its labels, if it has any."""
        if not self._begun:
            self._begin()
        for row in rows:  # Lost or not, so that the classes' numbers follow the targets'.
            if row.name not in self._classes:
                self._classes[row.name] = len(self._classes)
                self._write_index()
        width, height = picture.size
        lines = [
            f"{self._classes[row.name]} {(x + w / 2) / width:.6f} {(y + h / 2) / height:.6f} "
            f"{w / width:.6f} {h / height:.6f}\n"
            for row, (x, y, w, h) in labels(picture, rows)
        ]
        if lines:
            stem = frame_stem(picture.index)
            (self._folder / "images" / f"{stem}.jpg").write_bytes(
                cv2.imencode(".jpg", to_bgr(picture.image))[1].data
            )
            (self._folder / "labels" / f"{stem}.txt").write_text("".join(lines))

    def close(self) -> None:
        """The folder is whole after every frame."""

    def _begin(self) -> None:
        self._begun = True
        for part in ("images", "labels"):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
            for file in (self._folder / part).iterdir():
                if _OURS.fullmatch(file.name):
                    file.unlink()

    def _write_index(self) -> None:
        names = json.dumps(list(self._classes), ensure_ascii=False)  # JSON is YAML.
        text = f"{_MARK}train: images\nval: images\nnc: {len(self._classes)}\nnames: {names}\n"
        self._index.write_text(text, encoding="utf-8")
