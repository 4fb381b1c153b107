"""Runs ResNets in Tencent's ncnn, in float32 or 8 bits, on any processor and without torch.

The formats are those of ncnn's "param and model file structure" and "operators" pages.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import ncnn
import numpy as np

from cvcf._numeric.arrays import Floats, Pixels
from cvcf.features.networks.cores import own_share
from cvcf.features.networks.engines.quantisation import IntegerConv, IntegerNetwork, Peaks
from cvcf.features.networks.layers import Conv, Layer, MaxPool, Network, Residual

_MAGIC = 7767517
_FLOAT32_TAG, _INT8_TAG = np.uint32(0), np.uint32(0x000D4B38)
_MIDDLE = 127  # Of the unsigned bytes.


class _Graph:
    """ncnn's two files: a line for each layer, and the weights in the same order."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._lines: list[str] = []
        self._arrays: list[np.ndarray | np.generic] = []
        self._blobs = 0
        self.results: dict[Conv, str] = {}  # Each convolution's blob, after its skip and activation.
        (self.input,) = self._add("Input", [])
        self.output = self._chain(layers, self.input)

    def load(self, net: ncnn.Net) -> None:
        net.load_param_mem("\n".join([str(_MAGIC), f"{len(self._lines)} {self._blobs}", *self._lines, ""]))
        pieces = (array.tobytes() for array in self._arrays)
        net.load_model_mem(b"".join(piece + bytes(-len(piece) % 4) for piece in pieces))
        self._arrays.clear()

    def _add(self, kind: str, inputs: list[str], settings: str = "", count: int = 1) -> list[str]:
        outputs = [f"blob{self._blobs + index}" for index in range(count)]
        self._blobs += count
        name = f"layer{len(self._lines)}"
        self._lines.append(f"{kind} {name} {len(inputs)} {count} {' '.join(inputs + outputs)} {settings}")
        return outputs

    def _chain(self, layers: Sequence[Layer], x: str) -> str:
        for layer in layers:
            match layer:
                case Conv():
                    x = self.results[layer] = self._convolution(layer, x)
                case MaxPool(window):
                    padding = f"3={window.before} 13={window.before} 14={window.after} 15={window.after}"
                    (x,) = self._add("Pooling", [x], f"0=0 1={window.size} 2={window.stride} {padding} 5=1")
                case Residual(body, last, shortcut):
                    x, skip = self._add("Split", [x], count=2)
                    x = self._chain(body, x)
                    skip = self._chain([shortcut] if shortcut else [], skip)
                    x = self._convolution(replace(last, activation="none"), x)
                    (x,) = self._add("ReLU", self._add("BinaryOp", [x, skip], "0=0"))
                    self.results[last] = x
        return x

    def _convolution(self, conv: Conv, x: str) -> str:
        settings = (
            f"0={len(conv.bias)} 1={conv.window.size} 3={conv.stride} 5=1 6={conv.weight.size} "
            f"9={int(conv.activation == 'relu')}"
        )
        if isinstance(conv, IntegerConv):
            # ncnn's bytes are signed and no input is negative, so half of them would go unused. The input
            # is lowered by half its range, after padding, and the bias makes up for that.
            step = conv.input_peak / 255
            if conv.padding:
                (x,) = self._add("Padding", [x], " ".join(f"{side}={conv.padding}" for side in range(4)))
            (x,) = self._add("BinaryOp", [x], f"0=1 1=1 2={_MIDDLE * step:.7e}")
            bias = conv.bias + _MIDDLE * step * conv.scales * conv.weight.sum((1, 2, 3), np.float32)
            self._arrays += [_INT8_TAG, conv.weight, bias, 1 / conv.scales, np.float32(1 / step)]
            settings += " 8=2"
        else:
            self._arrays += [_FLOAT32_TAG, conv.weight, conv.bias]
            settings += f" 4={conv.padding}"
        if conv.groups > 1:
            return self._add("ConvolutionDepthWise", [x], f"{settings} 7={conv.groups}")[0]
        return self._add("Convolution", [x], settings)[0]


class _Engine:
    def __init__(self, network: Network, *, use_winograd: bool) -> None:
        self._mean, self._geometry, self._channels = list(network.mean), network.geometry, network.channels
        self._graph, self._net = _Graph(network.layers), ncnn.Net()
        options = self._net.opt
        options.num_threads = 1  # Its OpenMP threads spin between layers, and do not survive a fork.
        options.use_fp16_storage = options.use_fp16_packed = options.use_fp16_arithmetic = False
        # Winograd's larger tiles multiply the weights' size, which costs small patches more than it saves.
        options.use_winograd43_convolution = options.use_winograd63_convolution = False
        options.use_winograd_convolution = use_winograd
        self._graph.load(self._net)

    def _extract(self, patch: Pixels, blobs: Sequence[str]) -> list[Floats]:
        """(channels, rows, columns) arrays. The blobs must be in running order."""
        height, width, _ = patch.shape
        image = ncnn.Mat.from_pixels(np.ascontiguousarray(patch), ncnn.Mat.PixelType.PIXEL_BGR, width, height)
        image.substract_mean_normalize(self._mean, [])
        with self._net.create_extractor() as extractor:
            extractor.input(self._graph.input, image)
            results = [extractor.extract(blob) for blob in blobs]
        if any(status for status, _ in results):
            raise MemoryError(f"ncnn could not run the network on a patch of {width}×{height} pixels")
        return [mat.numpy() for _, mat in results]

    def __call__(self, patches: Pixels) -> Floats:
        sides = map(self._geometry.output_size, patches.shape[1:3])
        output = np.empty((len(patches), *sides, self._channels), np.float32)

        def run(patch: Pixels, cells: Floats) -> None:
            (planes,) = self._extract(patch, [self._graph.output])
            cv2.transpose(planes.reshape(self._channels, -1), cells.reshape(-1, self._channels))

        threads = min(len(patches), own_share(cv2.getNumThreads()))
        with ThreadPoolExecutor(max(threads, 1)) as pool:  # It starts no thread until it is given work.
            list((pool.map if threads > 1 else map)(run, patches, output))
        return output


class FloatEngine(_Engine):
    """A network of convolutions, ReLUs, max pools and residual blocks."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, use_winograd=True)

    def peaks(self, patches: Pixels) -> Peaks:
        """The largest magnitude in each channel of each convolution's result."""
        results = self._graph.results
        runs = [self._extract(patch, list(results.values())) for patch in patches]
        return {conv: np.abs(maps).max((0, 2, 3)) for conv, *maps in zip(results, *runs, strict=True)}


class IntegerEngine(_Engine):
    """`network` with 8-bit products. The sums of its residual blocks stay in float32."""

    def __init__(self, network: IntegerNetwork) -> None:
        super().__init__(Network(network.layers, (0.0, 0.0, 0.0)), use_winograd=False)
        self._padded = network.padded
        self._gains = network.gains if network.output_peak else None

    def __call__(self, patches: Pixels) -> Floats:
        output = super().__call__(self._padded(patches))
        return output if self._gains is None else np.multiply(output, self._gains, out=output)
