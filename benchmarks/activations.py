"""The first layer's activations with the highest energy, as a picture (Danelljan et al., Figure 4).

python benchmarks/activations.py --output activations.png
python benchmarks/activations.py VIDEO --box X,Y,W,H --output activations.png
"""

import argparse
import sys
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from cvcf.boxes import Pose, checked_box
from cvcf.demo import scene
from cvcf.patches import Frame
from cvcf.video import read_frames
lazy from cvcf.features.networks import load_trunk

_SIDE = 224  # The paper's input size.
_PADDING = 2.0
_CHANNELS = 7
_SCENE_FRAMES = (0, 165)  # The balloon in the open, and beside the tree.


def patch_around(image: np.ndarray, box: object) -> np.ndarray:
    frame = Frame(image)
    pose = Pose.from_box(checked_box(box, frame.size))
    side = _PADDING * (pose.width * pose.height) ** 0.5
    return frame.patch(pose._replace(width=side, height=side), _SIDE)


def strongest_channels(activations: np.ndarray, count: int) -> np.ndarray:
    """Of (rows, columns, channels), those with the largest sums of squares, in order."""
    return np.argsort(-np.square(activations).sum(axis=(0, 1)))[:count]


def draw(patches: list[np.ndarray], all_activations: np.ndarray) -> Figure:
    figure = Figure(figsize=(1.3 * (_CHANNELS + 1), 1.5 * len(patches)), layout="constrained")
    rows = figure.subplots(
        len(patches), _CHANNELS + 1, squeeze=False, subplot_kw={"xticks": [], "yticks": []}
    )
    for (first, *others), patch, activations in zip(rows, patches, all_activations, strict=True):
        first.imshow(cv2.cvtColor(patch, cv2.COLOR_BGR2RGB))
        first.set_title("Patch", fontsize=9)
        for axes, channel in zip(others, strongest_channels(activations, _CHANNELS), strict=True):
            axes.imshow(activations[..., channel], cmap="gray")
            axes.set_title(f"Channel {channel}", fontsize=9)
    return figure


def box(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", type=Path, help="a video or image folder; by default, the demo")
    parser.add_argument("--box", type=box, action="append", metavar="X,Y,W,H", help="repeat for more rows")
    parser.add_argument("--frame", type=int, help="the frame that the boxes are in; by default 0, the first")
    parser.add_argument("--network", default="resnet18")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="a .png or .svg file")
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() not in (".png", ".svg"):
        parser.error("--output takes a .png or .svg file")
    if arguments.box:
        index = arguments.frame or 0
        frames = read_frames(arguments.video) if arguments.video else scene.render_frames()
        if index < 0 or (image := next(islice(frames, index, None), None)) is None:
            parser.error(f"the video has no frame {index}")
        patches = [patch_around(image, target) for target in arguments.box]
    elif arguments.video or arguments.frame is not None:
        parser.error("a video or a --frame needs --box X,Y,W,H")
    else:
        labelled = enumerate(zip(scene.render_frames(), scene.true_boxes(), strict=True))
        patches = [patch_around(*pair) for index, pair in labelled if index in _SCENE_FRAMES]
    trunk = load_trunk(arguments.network, 1, weights=arguments.weights)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    draw(patches, trunk(np.array(patches))).savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
