"""Cuts any `nn.Module` at a layer, by watching the torch functions that it calls.

A torch function mode sees functional calls, which hooks miss. Unlike tracing it is local to its thread
and allows any Python control flow.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cvcf._numeric.arrays import Pixels
from cvcf.features.networks.engines.eager import EagerEngine, TorchEngine
from cvcf.features.networks.geometry import Geometry, Window
from cvcf.features.networks.layers import Network

_PROBE_SIDE = 224
_ACTIVATIONS = {
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu"),
    *("silu", "mish", "hardswish", "hardtanh", "tanh", "sigmoid", "softplus"),
}
_WINDOW_PARAMETERS = {
    "conv2d": ("input", "weight", "bias", "stride", "padding", "dilation"),
    "max_pool2d": ("input", "kernel_size", "stride", "padding", "dilation", "ceil_mode"),
    "avg_pool2d": ("input", "kernel_size", "stride", "padding", "ceil_mode"),
    "pad": ("input", "pad"),
}


@dataclass(frozen=True)
class _Call:
    """The `count`-th call of `function`, and what is known of the tensor that it returned."""

    function: Callable[..., Any] | None
    count: int
    sources: tuple[int, ...]  # Indices of the calls whose results it read.
    shape: tuple[int, ...]
    geometry: Geometry | None

    @property
    def is_map(self) -> bool:
        return self.geometry is not None and _fits(self.geometry, self.shape)


def _fits(geometry: Geometry, shape: tuple[int, ...]) -> bool:
    return shape[2:] == (geometry.output_size(_PROBE_SIDE),) * 2


def _name(function: Any) -> str:
    return getattr(function, "__name__", "").rstrip("_")


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)


def _window(name: str, given: dict[str, Any]) -> Window:
    if name == "pad":
        return Window(1, 1, *given["pad"][:2])

    def number(value: Any) -> int:
        return int(np.max(value))  # Inception's 1×7 and 7×1 kernels are both centred, like a 7×7.

    kernel = number(given["weight"].shape[2:] if name == "conv2d" else given["kernel_size"])
    size = (kernel - 1) * number(given.get("dilation", 1)) + 1
    stride = number(given.get("stride") or (1 if name == "conv2d" else kernel))
    padding = given.get("padding", 0)
    if padding == "same":
        return Window(size, stride, (size - 1) // 2, size // 2)
    before = 0 if padding == "valid" else number(padding)
    # ceil_mode keeps a last, partial window if that starts inside the input.
    after = min(before + stride - 1, size - 1) if given.get("ceil_mode") else before
    return Window(size, stride, before, after)


class _Recorder(TorchFunctionMode):
    """Lists the calls that depend on the image."""

    def __init__(self, image: Tensor) -> None:
        super().__init__()
        self.calls = [_Call(None, 0, (), tuple(image.shape), Geometry())]
        self._producers = {image: 0}
        self._counts: Counter[Callable[..., Any]] = Counter()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        self._counts[func] += 1
        inputs = _tensors((args, list(kwargs.values())))
        sources = tuple(self._producers[tensor] for tensor in inputs if tensor in self._producers)
        outputs = list(_tensors(result))
        if sources and outputs:
            shape = tuple(result.shape) if isinstance(result, Tensor) else ()
            given = dict(zip(_WINDOW_PARAMETERS.get(_name(func), ()), args, strict=False)) | kwargs
            geometry = self._geometry(_name(func), given, [self.calls[index] for index in sources], shape)
            self._producers.update(dict.fromkeys(outputs, len(self.calls)))
            self.calls.append(_Call(func, self._counts[func], sources, shape, geometry))
        return result

    @staticmethod
    def _geometry(
        name: str, given: dict[str, Any], sources: list[_Call], shape: tuple[int, ...]
    ) -> Geometry | None:
        known = [source.geometry for source in sources if source.geometry is not None]
        if name in _WINDOW_PARAMETERS and known:
            window = _window(name, given)
            is_global = name != "pad" and shape[2:] == (1, 1)
            return None if is_global else known[0].then(window)
        # Other functions keep the geometry, even while a permute or a reshape hides it.
        return next((geometry for geometry in known if _fits(geometry, shape)), known[0] if known else None)


def _choose(calls: list[_Call], stride: int) -> _Call | None:
    """The last map at `stride` that no connection skips; the last activation among them if there is one."""
    candidates = []
    oldest_needed = len(calls)
    for index, call in reversed(list(enumerate(calls))):
        if oldest_needed >= index and call.is_map and call.geometry and call.geometry.stride == stride:
            candidates.append(call)
        oldest_needed = min((oldest_needed, *call.sources))

    def is_activation(call: _Call) -> bool:
        parts = [calls[index] for index in call.sources] if _name(call.function) == "cat" else [call]
        return all(_name(part.function) in _ACTIVATIONS for part in parts)

    activations = list(filter(is_activation, candidates))
    return next(iter(activations + candidates), None)


class _Reached(BaseException):
    """Carries the wanted tensor out of the module, past any `except Exception` in it."""


class _Stopper(TorchFunctionMode):
    def __init__(self, call: _Call) -> None:
        super().__init__()
        self._function, self._left = call.function, call.count

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func == self._function:
            self._left -= 1
            if self._left == 0:
                raise _Reached(result)
        return result


class CutModule(TorchEngine):
    """A private copy of a module that runs only as far as the activation at stride 2^layer."""

    def __init__(self, module: nn.Module, layer: int, device: torch.device) -> None:
        self._normalise = EagerEngine(Network.from_rgb([]), device).tensor
        module = getattr(module, "_orig_mod", module)  # What torch.compile wrapped.
        self._module = copy.deepcopy(module).eval().to(device, torch.float32)
        image = self._normalise(np.zeros((1, _PROBE_SIDE, _PROBE_SIDE, 3), np.uint8))
        recorder = _Recorder(image)
        failure = None
        try:
            with torch.no_grad(), torch.random.fork_rng(devices=[]), recorder:
                self._module(image)
        except (RuntimeError, AssertionError) as error:
            failure = error  # Harmless if it comes from a head made for another input size.
        call = _choose(recorder.calls, 2**layer) if layer else recorder.calls[0]
        if call is None or call.geometry is None:
            cause = f"it fails on a {_PROBE_SIDE}×{_PROBE_SIDE} RGB image: {failure}"
            if failure is None:
                layers = [0, *(n for n in range(1, 6) if _choose(recorder.calls, 2**n))]
                cause = f"its layers are {layers}. TorchScript code cannot be cut"
            raise ValueError(
                f"{type(module).__name__} has no feature map at stride {2**layer} for layer {layer}; {cause}"
            ) from failure
        self._call = call
        self.geometry: Geometry = call.geometry
        self.channels = call.shape[1]

    def tensor(self, patches: Pixels) -> Tensor:
        """The (N, channels, rows, columns) activations. The module stops once they are computed."""
        image = self._normalise(patches)
        if self._call.function is None:
            return image
        try:
            with _Stopper(self._call):
                self._module(image)
        except _Reached as reached:
            result = reached.args[0]
            if result.shape[1:] == (self.channels, *map(self.geometry.output_size, patches.shape[1:3])):
                return result
        raise ValueError(
            f"{type(self._module).__name__} takes another path for patches of shape {patches.shape} "
            f"than for {_PROBE_SIDE}×{_PROBE_SIDE} pixels, so its layers cannot be counted"
        )
