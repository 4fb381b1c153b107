"""The experiment stack of a workspace: a protocol by name, one of the toolkit's stacks, or a file."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml
lazy from vot.stack import list_integrated_stacks, resolve_stack

PROTOCOLS = ("supervised", "unsupervised", "multistart", "realtime")
STACK_FILE = "stack.yaml"

_MAIN_CHALLENGES = ("rgb", "shortterm", "main")
_VOT2015_EAO_LENGTHS = (108, 371)
_VOT2020_EAO_LENGTHS = (115, 755)


class Stack(NamedTuple):
    """A stack's YAML, and what it asks of sequences and trackers."""

    reference: str
    """What `config.yaml` calls it: a built-in stack's name, or `STACK_FILE`."""
    text: str

    @property
    def is_supervised(self) -> bool:
        """Whether any experiment restarts a tracker that fails."""
        return any(experiment["type"] == "supervised" for experiment in self._experiments)

    @property
    def wants_empty_regions(self) -> bool:
        """Whether absence is an empty region, as in the VOTS stacks: those that take many objects."""
        return all(experiment.get("multiobject") for experiment in self._experiments)

    @property
    def filter_tags(self) -> set[str]:
        """The tags that mark the frames which its analyses score."""
        analyses = (own for experiment in self._experiments for own in experiment.get("analyses") or ())
        return {own["filter_tag"] for own in analyses if own.get("filter_tag")}

    @property
    def _experiments(self) -> list[dict[str, Any]]:
        return list(yaml.safe_load(self.text)["experiments"].values())


def stack_of(directory: Path, reference: str) -> Stack:
    """The stack that a workspace's `config.yaml` names."""
    if not (path := resolve_stack(reference, str(directory))):
        raise ValueError(f"the workspace {directory} names the stack {reference!r}, which does not exist")
    return _read_stack(Path(path))


def find_stack(name: str, longest: int) -> Stack:
    """`longest` is the length of the longest sequence, beyond which no overlap can be expected."""
    if name.casefold() in PROTOCOLS:
        content = {
            "title": f"{name.capitalize()} protocol on local sequences",
            "experiments": {"baseline": _experiment(name.casefold(), longest)},
        }
        return Stack(STACK_FILE, yaml.safe_dump(content, sort_keys=False))
    if Path(name).is_file():
        return _read_stack(Path(name))
    for reference in (name.casefold(), *(f"{name.casefold()}/{part}" for part in _MAIN_CHALLENGES)):
        if path := resolve_stack(reference):
            return Stack(reference, Path(path).read_text(encoding="utf-8"))
    known = ", ".join([*PROTOCOLS, *sorted(list_integrated_stacks())])
    raise ValueError(f"unknown stack {name!r}; give a YAML file or one of {known}")


def _read_stack(path: Path) -> Stack:
    try:
        stack = Stack(STACK_FILE, path.read_text(encoding="utf-8-sig"))
        stack.is_supervised  # noqa: B018  Reading it checks the structure.
    except (yaml.YAMLError, UnicodeError) as error:
        raise ValueError(f"{path} is not YAML in UTF-8: {error}") from None
    except KeyError, TypeError, AttributeError:
        raise ValueError(f"{path} is no stack: it needs `experiments`, each with a `type`") from None
    return stack


def _experiment(protocol: str, longest: int) -> dict[str, Any]:
    if protocol == "unsupervised":
        analyses = [{"type": kind, "burnin": 1} for kind in ("average_accuracy", "average_success_plot")]
        return {"type": "unsupervised", "repetitions": 1, "analyses": analyses}
    if protocol == "multistart":
        return {"type": "multistart", "analyses": _analyses("multistart", _VOT2020_EAO_LENGTHS, longest)}
    pace = {"repetitions": 1, "realtime": {"grace": 3}} if protocol == "realtime" else {"repetitions": 15}
    analyses = [*_analyses("supervised", _VOT2015_EAO_LENGTHS, longest), {"type": "cumulative_failures"}]
    return {"type": "supervised", **pace, "skip_initialize": 5, "analyses": analyses}


def _analyses(kind: str, eao_lengths: tuple[int, int], longest: int) -> list[dict[str, Any]]:
    low, high = eao_lengths[0], min(eao_lengths[1], longest - 1)
    analyses: list[dict[str, Any]] = [{"type": f"{kind}_average_ar"}]
    if low <= high:
        analyses.append({"type": f"{kind}_eao_score", "low": low, "high": high})
    return [*analyses, {"type": f"{kind}_eao_curve"} | ({"high": high} if kind == "multistart" else {})]
