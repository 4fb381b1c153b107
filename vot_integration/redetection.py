"""The sequence of the long-term stacks' redetection experiment, which the toolkit fails to make.

The first frame stands in the top left corner of a larger black one. After a few frames it goes, and only
the target is left, in the bottom right corner.
"""

import atexit
import shutil
import tempfile
from pathlib import Path
from typing import Any

from vot.dataset.common import read_sequence
from vot.dataset.proxy import FrameMapSequence
from vot.region import Rectangle
from vot.region.io import write_trajectory
lazy import cv2
lazy import numpy as np

lazy from cvcf.video import read_image


def displaced(transformer: Any, sequence: Any) -> list[Any]:
    """Stands in for `Redetection.__call__`. The result has the original sequence's name."""
    # The toolkit gives a stack's transformers no cache folder, and two images are quickly made again.
    folder = Path(tempfile.mkdtemp(prefix="redetection")) / sequence.name
    atexit.register(shutil.rmtree, folder.parent, ignore_errors=True)
    _write(folder, sequence, transformer.scaling)
    frames = [int(index >= transformer.initialization) for index in range(transformer.length)]
    return [FrameMapSequence(read_sequence(str(folder)), frames)]


def _write(folder: Path, sequence: Any, scaling: float) -> None:
    label = sequence.groundtruth(0)
    box, size = Rectangle.convert(label), (np.array(sequence.size) * scaling).astype(int)
    # The toolkit takes the side of the cut-out from the scaling too, and ignores its `padding`.
    side = np.minimum(2 * int(max(box.width, box.height) * scaling / 2), size)
    shift = size - side - np.round(np.array(box.center()) - side / 2).astype(int)
    lines = [f"fps={sequence.metadata('fps', 30)}"]
    for channel in sequence.channels():
        image = read_image(Path(sequence.frame(0).filename(channel)))
        (folder / channel).mkdir(parents=True, exist_ok=True)
        before, after = (_moved(image, offset, size) for offset in ((0, 0), shift))
        after[: size[1] - side[1]] = after[:, : size[0] - side[0]] = 0
        for number, frame in enumerate((before, after), 1):
            (folder / channel / f"{number:08d}.png").write_bytes(cv2.imencode(".png", frame)[1].data)
        lines.append(f"channels.{channel}={channel}/%08d.png")
    write_trajectory(str(folder / "groundtruth.txt"), [label, label.move(*shift.tolist())])
    (folder / "anchor.value").write_text("1\n0\n")
    (folder / "sequence").write_text("\n".join(lines) + "\n")


def _moved(image: np.ndarray, offset: Any, size: np.ndarray) -> np.ndarray:
    matrix = np.column_stack([np.eye(2), offset])
    return cv2.warpAffine(image, matrix, size.tolist(), flags=cv2.INTER_NEAREST)
