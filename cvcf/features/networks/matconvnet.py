"""Reads imagenet-vgg-m-2048, or another plain chain of layers, from a MatConvNet `.mat` file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy from scipy.io import loadmat

from cvcf.features.networks.geometry import Window
from cvcf.features.networks.layers import Conv, Layer, LocalNorm, MaxPool, Network

_ADVICE = "Fetch imagenet-vgg-m-2048.mat again from https://www.vlfeat.org/matconvnet/pretrained/"


def read_matconvnet(path: Path, layer: int) -> Network:
    """The network up to the ReLU of convolution number `layer`."""
    try:
        content = loadmat(path, simplify_cells=True)
    except NotImplementedError as error:
        raise ValueError(f"{path} is a MATLAB 7.3 file. Save it again with save(..., '-v7')") from error
    except Exception as error:  # Damage surfaces as almost any type of exception.
        raise ValueError(f"{path} is damaged or is not a .mat file ({error}). {_ADVICE}") from error
    try:
        content = content.get("net", content)  # MatConvNet's training scripts save under this name.
        # A mean image fits one input size only; its mean colour fits all.
        average = np.asarray(content.get("meta", content)["normalization"]["averageImage"], np.float64)
        red, green, blue = average.reshape(-1, 3).mean(axis=0).tolist()
        return Network.from_rgb(_layers(content["layers"], layer), (red, green, blue), (1.0, 1.0, 1.0))
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        cause = f"it has no field {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a usable MatConvNet network: {cause}. {_ADVICE}") from error


def _layers(entries: list[dict[str, Any]], wanted: int) -> list[Layer]:
    layers: list[Layer] = []
    channels, rectified = 3, 0
    for entry in entries:
        if rectified == wanted:
            break
        match entry["type"]:
            case "conv":
                conv = _conv(entry, channels)
                channels = len(conv.bias)
                layers.append(conv)
            case "relu" if layers and isinstance(layers[-1], Conv) and not np.any(entry.get("leak", 0)):
                layers[-1] = replace(layers[-1], activation="relu")
                rectified += 1
            case "lrn" | "normalize" if layers:
                depth, kappa, alpha, beta = map(float, entry["param"])
                layers.append(LocalNorm(int(depth), kappa, alpha, beta))
            case "pool" if layers and entry.get("method", "max") == "max":
                layers.append(MaxPool(_window(entry, entry["pool"])))
            case kind:
                raise ValueError(f"layer {entry.get('name', '')!r} of type {kind!r} is not supported")
    if rectified < wanted:
        raise ValueError(f"it has only {rectified} convolutional layers")
    return layers


def _conv(entry: dict[str, Any], channels: int) -> Conv:
    filters, biases = entry["weights"] if "weights" in entry else (entry["filters"], entry["biases"])
    filters, biases = np.asarray(filters, np.float32), np.asarray(biases, np.float32).ravel()
    if filters.ndim != 4 or filters.shape[3] != biases.size or channels % filters.shape[2]:
        raise ValueError(f"filters of shape {filters.shape} do not fit {channels} channels and their biases")
    if not (np.isfinite(filters).all() and np.isfinite(biases).all()):
        raise ValueError("its weights hold NaN or infinity")
    window = _window(entry, filters.shape[:2])
    if window.before != window.after or np.any(np.asarray(entry.get("dilate", 1)) != 1):
        raise ValueError("convolutions with dilation or uneven padding are not supported")
    weight = filters.transpose(3, 2, 0, 1).copy()
    return Conv(weight, biases, window.stride, window.before, channels // filters.shape[2])


def _window(entry: dict[str, Any], size: Any) -> Window:
    rows, columns = np.broadcast_to(size, 2).astype(int).tolist()
    down, across = np.broadcast_to(entry.get("stride", 1), 2).astype(int).tolist()
    top, bottom, left, right = np.broadcast_to(entry.get("pad", 0), 4).astype(int).tolist()
    if (rows, down, top, bottom) != (columns, across, left, right):
        raise ValueError(f"layer {entry.get('name', '')!r} treats rows and columns differently")
    return Window(rows, down, top, bottom)
