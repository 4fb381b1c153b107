"""The VitTrack network of OpenCV's model zoo, as a box refiner."""

import math
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf.boxes import Pose
from cvcf.models import HubFile
from cvcf.patches import Frame
from cvcf.scale.refiners.base import Opinion, Refiner, Regression

FILE = HubFile(
    repository="opencv/object_tracking_vittrack",
    filename="object_tracking_vittrack_2023sep.onnx",
    revision="868e4c941984c6363594ec34ee1c3ba0b75378a3",
    sha256="2990f0b7cd44d92afa48cd97db6de7be113fc1d9594fddb74e2725c10478e91d",
)
_ROOT = 64  # Pixels of either input to the root of the box's area.
_TEMPLATE, _SEARCH, _CELLS = 128, 256, 16
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
_LINE = np.arange(_CELLS) - (_CELLS - 1) / 2
_WINDOW = np.exp(-np.add.outer(_LINE**2, _LINE**2) / (2 * 2.0**2))

_threads = threading.local()  # An OpenCV network serves one thread at a time.


@dataclass(frozen=True, kw_only=True)
class VitTrack(Refiner):
    """A vision transformer of 0.7 MB, which OpenCV's dnn module runs."""

    def load(self) -> None:
        _path()

    def start(self, frame: Frame, pose: Pose) -> VitRegressor:
        return VitRegressor(frame, pose)


class VitRegressor:
    """Compares each view with the first frame's template."""

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self._template = _input(frame, _square(pose, _TEMPLATE), _TEMPLATE)

    def __deepcopy__(self, memo: dict[int, object]) -> VitRegressor:
        return self  # It never changes.

    def regress(self, frame: Frame, pose: Pose) -> Opinion:
        if not hasattr(_threads, "network"):
            _threads.network = cv2.dnn.readNetFromONNX(np.fromfile(_path(), np.uint8))
        network, view = _threads.network, _square(pose, _SEARCH)
        network.setInput(self._template, "template")
        network.setInput(_input(frame, view, _SEARCH), "search")
        [[confidences]], [sizes], [offsets] = network.forward(["output1", "output2", "output3"])

        def at(cell: np.intp) -> Regression:
            row, column = divmod(int(cell), _CELLS)
            x, y = (offsets[:, row, column] + (column, row)).tolist()
            box = view.moved(x / _CELLS - 0.5, y / _CELLS - 0.5).scaled(*sizes[:, row, column].tolist())
            return Regression(box, float(confidences[row, column]))

        return Opinion(at((confidences * _WINDOW).argmax()), at(confidences.argmax()))


@cache
def _path() -> Path:
    return FILE.path()


def _square(pose: Pose, pixels: int) -> Pose:
    side = math.sqrt(pose.width * pose.height) * pixels / _ROOT
    return Pose(pose.x, pose.y, side, side)


def _input(frame: Frame, view: Pose, pixels: int) -> Floats:
    """Standardised RGB planes, black beyond the frame as in the network's training."""
    planes = np.zeros((1, 3, pixels, pixels), np.float32)
    columns, rows = (
        slice(*(max(round(((edge - centre) / view.width + 0.5) * pixels), 0) for edge in (0, limit)))
        for centre, limit in zip(view[:2], frame.size, strict=True)
    )
    planes[0, :, rows, columns] = frame.patch(view, pixels)[rows, columns, ::-1].transpose(2, 0, 1)
    planes *= 1 / (255 * _DEVIATION)
    planes -= _MEAN / _DEVIATION
    return planes
