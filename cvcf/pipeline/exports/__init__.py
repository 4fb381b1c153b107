"""The rows in the formats that other programs read."""

from collections.abc import Callable
from pathlib import Path

from cvcf.pipeline.exports.base import Export
from cvcf.pipeline.exports.documents import Coco, Cvat
from cvcf.pipeline.exports.tables import Csv, JsonLines, Mot
from cvcf.pipeline.exports.yolo import Yolo
from cvcf.settings import check_choice
from cvcf.video import Source

FORMATS: frozendict[str, Callable[[Path, Source], Export]] = frozendict(
    csv=Csv, jsonl=JsonLines, mot=Mot, cvat=Cvat, coco=Coco, yolo=Yolo
)
_BY_SUFFIX = frozendict({".json": "coco", ".xml": "cvat", ".jsonl": "jsonl"})


def export_to(path: Path, format: str | None, source: Source) -> Export:
    """Checks that `path` can be written, and changes nothing yet."""
    format = format.lower() if format else _BY_SUFFIX.get(path.suffix.lower(), "csv")
    check_choice("--format", format, FORMATS)
    return FORMATS[format](path, source)
