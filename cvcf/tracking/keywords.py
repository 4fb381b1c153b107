"""The keywords that change a preset, as editors and ``help()`` show them."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, TypedDict

import cvcf.tracking.overrides  # noqa: F401  It imports every part, whose fields are listed here.
from cvcf.features.base import Feature
from cvcf.filters.base import FilterSettings
from cvcf.scale.base import FixedScale
from cvcf.scale.refiners.base import Refiner
from cvcf.settings import Checked
from cvcf.tracking.branch import BranchSettings
from cvcf.tracking.settings import Assistant

PRESET = sentinel("PRESET")  # Shown as the default of every keyword.


class Keywords(TypedDict, total=False):
    """Each goes to the first part of a tracker that has a setting of its name."""

    features: str | Feature | Sequence[str | Feature]
    filter: Literal["dcf", "srdcf", "kcf"] | FilterSettings
    scale: Literal["filter", "map", "ml", "fixed"] | FixedScale
    main: BranchSettings
    assistants: Sequence[Assistant]
    refiner: Literal["vittrack"] | Refiner | None
    loss_threshold: float
    learn_easy_frames: bool
    padding: float
    squareness: float
    patch_size: int
    learning_rate: float
    label_sigma: float
    colour_weight: float
    colour_focus: float
    outline_gain: float
    colour_rate: float
    augment: bool
    components: int
    gain: float
    texture: bool
    colour_table: str | Path | None
    cell: int
    contrast_floor: float
    layer: int
    network: Any
    weights: str | Path | None
    device: str
    precision: Literal["float32", "auto"]
    ridge: float
    kernel: Literal["gaussian", "linear", "polynomial"]
    kernel_sigma: float
    degree: int
    templates: int
    last_rate: float
    coupling: float
    passes: int
    penalty_floor: float
    penalty_edge: float
    harmonics: int
    solver: Literal["cg", "gauss-seidel"]
    iterations: int
    first_iterations: int
    train_interval: int
    scales: int
    scale_step: float
    scale_prior: float
    shape_rate: float
    rotation_step: float
    size_interval: int
    aspect_interval: int
    rotation_interval: int
    branch: BranchSettings
    assistant_interval: int
    assistant_weight: float
    size_gain: float
    refiner_interval: int


def spelt_out[Function: Callable[..., Any]](function: Function) -> Function:
    """Have ``help()`` list the keywords of a function that takes ``**settings: Unpack[Keywords]``."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    *leading, rest = signature.parameters.values()
    paths = rest.replace(name="dotted_paths", annotation=Any)
    vars(function)["__signature__"] = signature.replace(parameters=[*leading, *_PARAMETERS, paths])
    function.__doc__ = f"{function.__doc__}\n\n{_MEANINGS}"
    return function


def _fields(kind: type[Checked]) -> Iterator[Field[Any]]:
    yield from fields(kind)
    for subclass in kind.__subclasses__():
        yield from _fields(subclass)


_PARAMETERS = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=PRESET, annotation=kind)
    for name, kind in Keywords.__annotations__.items()
]
_DOCS = {field.name: field.doc for field in reversed(list(_fields(Checked)))}
_MEANINGS = "\n".join(f"{name}: {_DOCS[name]}" for name in Keywords.__annotations__)
