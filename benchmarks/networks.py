"""Each engine's time for a call on one thread, and how closely its 8-bit activations follow float32.

OMP_NUM_THREADS=1 python benchmarks/networks.py
OMP_NUM_THREADS=1 python benchmarks/networks.py DATASET
"""

import argparse
import os
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from cvcf.evaluation import load_dataset
from cvcf.features.networks import Precision, Trunk, load_trunk
from cvcf.features.networks.extra import is_installed

_BATCHES = ((1, 64), (1, 96), (4, 96), (1, 176))
_FIRST_LAYER_BATCHES = ((1, 224), (7, 224))


def milliseconds(trunk: Trunk, count: int, side: int) -> str:
    patches = np.random.default_rng(0).integers(0, 256, (count, side, side, 3), np.uint8)
    seconds = timeit.repeat(partial(trunk, patches), timer=time.process_time, number=1, repeat=41)
    return f"{count} × {side}²: {1000 * min(seconds):.1f} ms"


def correlations(layer: int, patches: np.ndarray) -> list[float]:
    rounded, exact = load_trunk(layer=layer, precision="auto"), load_trunk(layer=layer)
    return [np.corrcoef(rounded(patch).ravel(), exact(patch).ravel())[0, 1] for patch in patches[:, None]]


def report(library: str, patches: np.ndarray) -> None:
    os.environ["CVCF_ENGINE"] = library
    others = ["resnet50", *(["mobilenet_v3_small", "mobilenet_v3_large"] if library == "torch" else [])]
    trunks = [("resnet18", layer, precision) for layer in (1, 4) for precision in get_args(Precision)]
    trunks += [(network, 4, "float32") for network in others]
    for network, layer, precision in trunks:
        trunk = load_trunk(network, layer, precision=precision)
        times = [milliseconds(trunk, *batch) for batch in (_FIRST_LAYER_BATCHES if layer == 1 else _BATCHES)]
        kind = "8-bit" if trunk.is_quantised else "float32"
        print(f"{library}, {network} layer {layer}, {kind}:", *times, sep="   ")
    for layer in range(1, 5) if len(patches) else ():
        found = correlations(layer, patches)
        print(f"{library}, layer {layer}: mean correlation {np.mean(found):.4f}, lowest {min(found):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", nargs="?", type=Path, help="annotated video, for the correlations")
    dataset = parser.parse_args().dataset
    cv2.setNumThreads(1)
    frames = (next(iter(sequence.frames())) for sequence in (load_dataset(dataset) if dataset else ()))
    patches = np.array([cv2.resize(frame, (160, 160)) for frame in frames])
    for library in filter(is_installed, ("ncnn", "torch")):
        report(library, patches)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
