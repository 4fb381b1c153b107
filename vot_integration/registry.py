"""Add trackers to a workspace's `trackers.ini`. Existing text is kept as it is."""

import configparser
import json
import math
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

import cvcf
from cvcf.evaluation import TrackerSpec
from cvcf.evaluation.formats.files import write_whole
from vot_integration.stacks import stack_of

REGISTRY_FILE = "trackers.ini"
CONFIG_FILE = "config.yaml"

_SERVER = " -m vot_integration "
_EMPTY_WHEN_LOST = " --empty-when-lost"


def identifier(spec: TrackerSpec) -> str:
    """What the `vot` commands call a tracker: `cvcf_fast`, `cv2_KCF`, `cvcf_kcf_padding_3`, or its label."""
    is_unlabelled = spec.label.partition(":")[0] in cvcf.TRACKER_NAMES
    return re.sub(r"[^\w-]", "_", f"cvcf_{spec.label}" if is_unlabelled else spec.label, flags=re.ASCII)


def register(directory: Path, extra: Iterable[TrackerSpec] = ()) -> list[str]:
    """Register all of cvcf's trackers and the `extra` ones, and return their identifiers.

    An entry that is already there keeps its settings, and is fitted to this Python and the stack.
    """
    config_file, registry_file = directory / CONFIG_FILE, directory / REGISTRY_FILE
    if not config_file.is_file():
        raise ValueError(f"{directory} is no VOT workspace: it has no {CONFIG_FILE}")
    config = _read(config_file)
    new_config = _with_registry(config, config_file)
    reference = yaml.safe_load(config).get("stack")
    empty_when_lost = isinstance(reference, str) and stack_of(directory, reference).wants_empty_regions
    option = _EMPTY_WHEN_LOST * empty_when_lost
    text = new_text = _read(registry_file) if registry_file.exists() else ""
    extra = list(extra)
    specs = [*map(TrackerSpec, cvcf.TRACKER_NAMES), *extra]
    for spec in extra:
        spec.create()  # A wrong setting is named now, not in the middle of an evaluation.
    entries = _entries(text, registry_file)
    for name in entries.sections():
        if _SERVER in (command := entries[name].get("command", "")):
            new_text = _fitted(new_text, name, command.partition(_SERVER)[0], option)
    for place, spec in enumerate(specs):
        exact = place >= len(cvcf.TRACKER_NAMES)
        new_text = _with_entry(new_text, registry_file, spec, option, exact=exact)
    for file, old, new in ((registry_file, text, new_text), (config_file, config, new_config)):
        if new != old:
            write_whole(file.resolve(), new)
    return list(dict.fromkeys(map(identifier, specs)))


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig")
    except UnicodeError:
        raise ValueError(f"{file} is not UTF-8 text") from None


def _entries(text: str, file: Path) -> configparser.ConfigParser:
    entries = configparser.ConfigParser(interpolation=None)
    try:
        entries.read_string(text, str(file))
    except configparser.Error as error:
        raise ValueError(f"the toolkit cannot read {file}: {error}") from None
    return entries


def _with_entry(text: str, file: Path, spec: TrackerSpec, option: str, *, exact: bool) -> str:
    entries = _entries(text, file)
    name, python, arguments = identifier(spec), _ini_command([sys.executable]), _ini_command(_arguments(spec))
    newline = "\r\n" if "\r\n" in text else "\n"
    if name not in entries:
        command = f"{python}{_SERVER}{arguments}{option}"
        lines = [f"[{name}]", f"label = {name}", "protocol = trax", f"command = {command}"]
        gap = newline * (2 - text.endswith("\n")) if text else ""
        return text + gap + newline.join(lines) + newline
    _, is_ours, old_arguments = entries[name].get("command", "").partition(_SERVER)
    if not is_ours or (exact and old_arguments.replace(_EMPTY_WHEN_LOST, "") != arguments):
        # The toolkit would pass off that tracker's stored results as this one's.
        raise ValueError(f"{file} already has another tracker called {name}; rename one of them")
    return text


def _fitted(text: str, name: str, old_python: str, option: str) -> str:
    """The registry with one of our entries pointed at this Python, and given the stack's option."""
    python = _ini_command([sys.executable])
    start = rf"(\[{re.escape(name)}\](?:(?!\n\[).)*?^\s*(?i:command)\s*[=:]\s*)"
    entry = rf"{start}{re.escape(old_python + _SERVER)}([^\r\n]*)"

    def fitted(match: re.Match[str]) -> str:
        return match[1] + python + _SERVER + match[2].replace(_EMPTY_WHEN_LOST, "") + option

    return re.sub(entry, fitted, text, count=1, flags=re.DOTALL | re.MULTILINE)


def _arguments(spec: TrackerSpec) -> list[str]:
    settings = [("--set", f"{key}={_literal(value)}") for key, value in spec.all_settings.items()]
    path = [] if spec.is_built_in else ["--path", str(Path.cwd())]
    return [str(spec.tracker), *(word for pair in settings for word in pair), *path]


def _literal(value: Any) -> str:
    if isinstance(value, str) and Path(value).suffix and os.path.isfile(value):  # noqa: PTH113  Never raises.
        value = str(Path(value).absolute())  # The toolkit starts trackers in a temporary folder.
    return "1e999" if value == math.inf else ascii(value)


def _ini_command(words: list[str]) -> str:
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    return command.replace("%", "%%")


def _with_registry(config: str, file: Path) -> str:
    """The configuration with our registry file in its list. Dumping it anew would lose its comments."""
    try:
        nodes = {key.value: value for key, value in yaml.compose(config).value}
        node = nodes["registry"]
        items = node.value.split(",") if isinstance(node.value, str) else [item.value for item in node.value]
        listed = {(file.parent / item.strip()).resolve() for item in items if item}
    except yaml.YAMLError as error:
        raise ValueError(f"{file} is not YAML: {error}") from None
    except KeyError, AttributeError, TypeError, ValueError:
        raise ValueError(f"{file} needs a `registry` list, such as `registry: [{REGISTRY_FILE}]`") from None
    if listed & {file.parent.resolve(), (file.parent / REGISTRY_FILE).resolve()}:
        return config
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        end = node.value[-1].end_mark.index
        return f"{config[:end]}\n{' ' * node.start_mark.column}- {REGISTRY_FILE}{config[end:]}"
    paths = json.dumps([*filter(None, map(str.strip, items)), REGISTRY_FILE])
    return f"{config[: node.start_mark.index].rstrip(' ')} {paths}{config[node.end_mark.index :]}"
