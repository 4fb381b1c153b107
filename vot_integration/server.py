"""The tracker's side of the TraX protocol."""

import os
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trax

from cvcf.boxes import Box
from cvcf.evaluation.regions import upright_boxes
from cvcf.video import read_image
from vot_integration.pipe import plain_line, send
from vot_integration.targets import Answer, Targets

_STATE = '@@TRAX:state "{:.4f},{:.4f},{:.4f},{:.4f}" "confidence={:.6f}"\n'


def serve(name: str, load: Callable[[], Targets], before_quitting: Callable[[], None]) -> int:
    """Answer the toolkit until it quits, and return the exit status. It is told the cause of any error."""
    server = None
    try:
        targets = load()  # The toolkit times every reply, but not the wait for the handshake.
        server = _shake_hands(name)
        _answer_requests(server, targets)
    except Exception as error:
        traceback.print_exc()
        before_quitting()
        if server is None:  # The toolkit shows a reason only if it comes in place of a reply.
            server = _shake_hands(name)
            server.wait()
        server.quit(plain_line(f"{type(error).__name__}: {error}"))
        return 1
    return 0


def _shake_hands(name: str) -> trax.Server:
    regions = [trax.Region.RECTANGLE, trax.Region.POLYGON, trax.Region.MASK]
    return trax.Server(
        regions, [trax.Image.PATH], tracker_name=plain_line(name), tracker_family="cvcf", multiobject=True
    )


def _answer_requests(server: trax.Server, targets: Targets) -> None:
    while (request := server.wait()).type != trax.TraxStatus.QUIT:
        frame = read_image(Path(request.image[trax.ImageChannel.COLOR].path()))
        if request.type == trax.TraxStatus.INITIALIZE:
            targets.clear()
        else:
            targets.update(frame)
        for region, _ in request.objects or ():
            targets.add(frame, start_box(region))
        _reply(server, targets.answers)


def _reply(server: trax.Server, answers: list[Answer]) -> None:
    if "TRAX_SOCKET" in os.environ:
        server.status([(trax.Rectangle.create(*box), {"confidence": score}) for box, score in answers])
    else:  # The library takes a dozen writes for each object, and every one wakes the toolkit.
        send("".join(_STATE.format(*box, score) for box, score in answers))


def start_box(region: trax.Region) -> Box:
    """An upright box with the region's area. The enclosing box would hold much background."""
    if region.type == trax.Region.POLYGON:
        box = upright_boxes(np.array(list(region)))
    elif region.type == trax.Region.MASK:
        box = mask_box(region.array()) + np.array([*region.offset(), 0, 0])
    else:
        box = np.array(region.bounds())
    x, y, width, height = np.nan_to_num(box).tolist()
    return x, y, width, height


def mask_box(mask: np.ndarray) -> np.ndarray:
    """The box with a mask's centroid and area, shaped like its spread: thin limbs hardly move it."""
    pixels = np.argwhere(mask)[:, ::-1] + 0.5
    if not len(pixels):
        return np.zeros(4)
    spread = np.sqrt(pixels.var(axis=0) + 1 / 12)  # A pixel is a square, with a variance of its own.
    size = spread * np.sqrt(len(pixels) / spread.prod())
    return np.concatenate([pixels.mean(axis=0) - size / 2, size])
