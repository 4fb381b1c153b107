"""Changes a preset by keywords and dotted paths, each of which finds the part that it belongs to."""

import difflib
from collections.abc import Iterator, Mapping
from copy import replace
from dataclasses import fields
from typing import Any

from cvcf.features.base import Feature
from cvcf.features.colour_names import ColourNames
from cvcf.features.conv import Conv
from cvcf.features.hog import Hog
from cvcf.features.intensity import Intensity
from cvcf.filters.base import FilterSettings
from cvcf.filters.dcf import Dcf
from cvcf.filters.kcf import Kcf
from cvcf.filters.srdcf import Srdcf
from cvcf.scale.base import FixedScale
from cvcf.scale.pyramid import Pyramid
from cvcf.scale.refiners.base import Refiner
from cvcf.scale.refiners.vittrack import VitTrack
from cvcf.scale.shape_filter import ShapeFilter
from cvcf.settings import Checked, check_choice
from cvcf.tracking.branch import BranchSettings
from cvcf.tracking.settings import Assistant, Settings

_FEATURES: dict[str, Feature] = {
    "intensity": Intensity(),
    "hog": Hog(),
    "cn": ColourNames(gain=0.5),
    **{f"conv{layer}": Conv(layer=layer, components=40) for layer in range(6)},
}
_FILTERS = {"dcf": Dcf(), "srdcf": Srdcf(), "kcf": Kcf()}
_SCALES = {"filter": ShapeFilter(), "map": Pyramid(), "ml": Pyramid(), "fixed": FixedScale()}
_REFINERS = {"vittrack": VitTrack()}
# These describe the machine and the model, so they reach every part that has them.
_SHARED = {"network", "weights", "device", "precision", "colour_table"}


def overridden(preset: Settings, changes: Mapping[str, Any]) -> Settings:
    """Parts are swapped first, so that the other settings apply to the new ones."""
    remaining = dict(changes)
    settings = _with_parts(preset, remaining)
    paths = {name: remaining.pop(name) for name in changes if "." in name}
    for name in remaining:
        _check_name(settings, name, name)
    settings = _applied(settings, remaining)
    for path, value in paths.items():
        settings = _set(settings, path.split("."), value, path)
    return settings


def _check_name(part: Any, name: str, path: str) -> None:
    known = sorted(set(_names(part)))
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known) or 'none'} there"
        raise ValueError(f"this tracker has no setting {path!r}; {hint}")


def _set(part: Any, names: list[str], value: Any, path: str) -> Any:
    """Follow a dotted path. Like a plain name, each step goes to the first part below that has it."""
    if not names:
        return _like(part, path, value)
    name, *rest = names
    if isinstance(part, tuple):
        if name.isdecimal() and int(name) < len(part):
            index, names = int(name), rest
        else:
            _check_name(part, name, path)
            index = next(i for i, child in enumerate(part) if name in _names(child))
        return (*part[:index], _set(part[index], names, value, path), *part[index + 1 :])
    _check_name(part, name, path)
    own = [field.name for field in fields(part)]
    if name in own:
        names = rest
    else:
        name = next(child for child in own if name in _names(getattr(part, child)))
    return replace(part, **{name: _set(getattr(part, name), names, value, path)})


def _like(old: Any, path: str, value: Any) -> Any:
    """A value to stand where ``old`` does. Parts may be given by name."""
    match old:
        case Feature():
            return _feature(value, (old,))
        case (Feature(), *_):
            return _features(value, tuple(old))
        case FilterSettings():
            return _part(path, value, FilterSettings, _FILTERS, old)
        case Checked() | tuple() if not isinstance(value, type(old)):
            raise ValueError(f"{path} must be a {type(old).__name__}; got {value!r}")
    return value


def _with_parts(preset: Settings, changes: dict[str, Any]) -> Settings:
    main = changes.pop("main", preset.main)
    assistants = changes.pop("assistants", preset.assistants)
    if not isinstance(main, BranchSettings):
        raise ValueError(f"main must be a BranchSettings; got {main!r}")
    if not isinstance(assistants, tuple | list) or not all(isinstance(a, Assistant) for a in assistants):
        raise ValueError(f"assistants must be a list of Assistant; got {assistants!r}")
    features = _features(changes.pop("features", main.features), main.features)
    filter_ = _part("filter", changes.pop("filter", main.filter), FilterSettings, _FILTERS, main.filter)
    # A setting that only a pyramid has asks for one.
    implied = "map" if {"scales", "scale_prior"} & changes.keys() else preset.scale
    scale_choice = changes.pop("scale", implied)
    scale = _part("scale", scale_choice, FixedScale, _SCALES, preset.scale)
    if scale_choice == "ml":
        scale = replace(scale, scale_prior=float("inf"))
    elif scale_choice == "map" and scale.scale_prior == float("inf"):
        scale = replace(scale, scale_prior=Pyramid().scale_prior)
    if (refiner := changes.pop("refiner", preset.refiner)) is not None:
        refiner = _part("refiner", refiner, Refiner, _REFINERS, preset.refiner)
    main = replace(main, features=features, filter=filter_)
    return replace(preset, main=main, scale=scale, refiner=refiner, assistants=tuple(assistants))


def _features(wanted: Any, current: tuple[Feature, ...]) -> tuple[Feature, ...]:
    if isinstance(wanted, str):
        wanted = [name.strip() for name in wanted.split("+")]
    elif not isinstance(wanted, tuple | list):
        wanted = [wanted]
    if not wanted:
        raise ValueError("features must name at least one feature")
    return tuple(_feature(entry, current) for entry in wanted)


def _feature(wanted: Any, current: tuple[Feature, ...]) -> Feature:
    feature = _part("features", wanted, Feature, _FEATURES, *current)
    is_layer = isinstance(wanted, str) and isinstance(feature, Conv)
    return replace(feature, layer=int(wanted[-1])) if is_layer else feature


def _part(setting: str, value: Any, base: type, named: Mapping[str, Any], *current: Any) -> Any:
    """An object as it is. A name gives the preset's own part of that kind, or else a default one."""
    if isinstance(value, base):
        return value
    check_choice(setting, value, named)
    return next((part for part in current if type(part) is type(named[value])), named[value])


def _names(part: Any) -> Iterator[str]:
    if isinstance(part, tuple):
        for child in part:
            yield from _names(child)
    elif isinstance(part, Checked):
        for field in fields(part):
            yield field.name
            yield from _names(getattr(part, field.name))


def _applied(part: Any, changes: dict[str, Any]) -> Any:
    """Each change goes to the first part that has it, and is then taken off the list."""
    if isinstance(part, tuple):
        return tuple(_applied(child, changes) for child in part)
    if not isinstance(part, Checked):
        return part
    values = {}
    for name in (field.name for field in fields(part)):
        if name in changes:
            values[name] = changes[name] if name in _SHARED else changes.pop(name)
        else:
            values[name] = _applied(getattr(part, name), changes)
    return replace(part, **values)
