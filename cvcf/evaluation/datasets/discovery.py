"""Walk a folder and recognise sequences from their layout, without reading them yet."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cvcf.evaluation.datasets.alov import counterpart, read_alov
from cvcf.evaluation.datasets.folders import read_groundtruth_folder, read_video
from cvcf.evaluation.datasets.otb import read_otb_labels, read_otb_or_tlp
from cvcf.evaluation.datasets.sources import FRAME_FOLDERS, VIDEO_SUFFIXES, files_in
from cvcf.evaluation.datasets.uav123 import read_uav123, video_name
from cvcf.evaluation.sequence import Sequence
from cvcf.video import image_files

Reader = partial[Sequence]
"""Reads one sequence and gives it the name passed."""
_Found = list[tuple[Path, Reader]]

_LABEL_SUFFIXES = (".txt", ".csv", ".tsv")
_OTB_LABELS = re.compile(r"groundtruth_rect(\.\d+)?\.txt")
# An id that starts with an underscore is no target: VOTS keeps its ignored regions in `groundtruth__ignore`.
_TARGET_LABELS = re.compile(r"groundtruth(?:[._]([^_].*))?\.txt", re.IGNORECASE)
_ATTRIBUTE_FOLDERS = {"truth": "../attributes", "anno": "att"}


def find_sequences(root: Path) -> dict[str, Reader]:
    """Each sequence's name and reader. A name is the path below the folder that holds all of them."""
    root.stat()
    root = root.resolve() if root.name in ("", "..") else root.absolute()
    found = list(_walk(root, set())) if root.is_dir() else _of_file(root)
    if not found and (labels := counterpart(root, f"{root.name}.ann")):
        found = _of_file(labels)
    found = found or _of_uav123_frames(root)
    # A toolkit's copy of the labels may lie beside the sequences themselves.
    found = [(place, reader) for place, reader in found if reader.func is not read_otb_labels] or found
    if all(reader.func is _unlabelled for _, reader in found):
        raise ValueError(
            f"{root} holds no sequence: expected groundtruth_rect.txt, groundtruth.txt, .ann files, "
            "UAV123's anno and data_seq folders, or a video beside a label file of the same name"
        )
    base = found[0][0].parent
    while not all(base in place.parents for place, _ in found):
        base = base.parent
    readers: dict[str, Reader] = {}
    for place, reader in found:
        if readers.setdefault(place.relative_to(base).as_posix(), reader) is not reader:
            raise ValueError(f"two sequences are both named {place}")
    return readers


def _walk(folder: Path, visited: set[Path]) -> Iterator[tuple[Path, Reader]]:
    if folder.resolve() in visited or folder.name == "__MACOSX":
        return
    files = files_in(folder)
    if "anno" in files and "data_seq" in files:
        children = [files["anno"] / name.name for name in files_in(files["data_seq"]).values()]
    elif own := _of_sequence_folder(folder, files):
        yield from own
        return
    else:
        yield from _of_loose_files(folder, files)
        children = list(files.values())
    for child in filter(Path.is_dir, children):
        yield from _walk(child, visited | {folder.resolve()})


def _of_sequence_folder(folder: Path, files: dict[str, Path]) -> _Found:
    """What a folder holds if it is one video's, or one benchmark's list of label files."""
    targets = {match[1] or "": path for name, path in files.items() if (match := _OTB_LABELS.fullmatch(name))}
    if targets:
        # OTB ships Human4 with an empty file for a first target.
        used = {target: path for target, path in targets.items() if path.stat().st_size > 2} or targets
        return [
            (folder.with_name(folder.name + target), partial(read_otb_or_tlp, path=path))
            for target, path in used.items()
        ]
    targets = {
        f".{match[1]}" if match[1] else "": path
        for path in files.values()
        if (match := _TARGET_LABELS.fullmatch(path.name))
    }
    if targets:
        return [
            (folder.with_name(folder.name + target), partial(read_groundtruth_folder, path=targets[target]))
            for target in sorted(targets, key=lambda target: (len(target), target))
        ]
    texts = [path for name, path in files.items() if name.endswith(".txt")]
    if folder.parent.name == "anno" and folder.name.startswith("UAV"):
        return [(path.with_suffix(""), partial(read_uav123, path=path)) for path in texts]
    if folder.name in _ATTRIBUTE_FOLDERS:
        flags = folder / _ATTRIBUTE_FOLDERS[folder.name]
        return [
            (path.with_suffix(""), partial(read_otb_labels, path=path, flags=flags / path.name))
            for path in texts
        ]
    return []


def _of_loose_files(folder: Path, files: dict[str, Path]) -> _Found:
    found: _Found = [
        (path.with_suffix(""), partial(read_alov, path=path))
        for name, path in files.items()
        if name.endswith(".ann")
    ]
    videos = [path for path in files.values() if path.suffix.lower() in VIDEO_SUFFIXES]
    texts = [path for name, path in files.items() if name.endswith(_LABEL_SUFFIXES)]
    for video in videos:
        if labels := [text for text in texts if text.stem.casefold() == video.stem.casefold()]:
            found += [(video.with_suffix(""), partial(read_video, path=path, video=video)) for path in labels]
        elif len(videos) == len(texts) == 1:
            found.append((folder, partial(read_video, path=texts[0], video=video)))
    for name in FRAME_FOLDERS:
        if (
            not found
            and name in files
            and files[name].is_dir()
            and len(texts) == 1
            and image_files(files[name])
        ):
            found.append((folder, partial(read_video, path=texts[0], video=files[name])))
    has_frames = any(name in files for name in FRAME_FOLDERS[:2]) or any(v.stem == "video" for v in videos)
    # A sequence that lost its labels must not drop out of the dataset unnoticed.
    return found or ([(folder, partial(_unlabelled))] if has_frames else [])


def _of_file(path: Path) -> _Found:
    """The sequences that a video or a label file belongs to."""
    files = files_in(path.parent)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        pair = {name: file for name, file in files.items() if file.stem.casefold() == path.stem.casefold()}
        if len(pair) > 1:
            return _of_loose_files(path.parent, pair)
    found = _of_sequence_folder(path.parent, files)
    if found and path.suffix.lower() in VIDEO_SUFFIXES:
        return found
    found = found or _of_loose_files(path.parent, files)
    return [(place, reader) for place, reader in found if path in reader.keywords.values()]


def _of_uav123_frames(folder: Path) -> _Found:
    """The sequences of `data_seq/SET`, or of one video's folder in it."""
    for frames in (folder, folder.parent):
        labels = frames.parent.with_name("anno") / frames.name if frames.parent.name == "data_seq" else None
        if labels and labels.is_dir():
            found = _of_sequence_folder(labels, files_in(labels))
            return [entry for entry in found if frames == folder or video_name(entry[0].name) == folder.name]
    return []


def _unlabelled(name: str) -> Sequence:
    raise ValueError(f"{name} has frames but no label file")
