"""Walk a folder and recognise sequences from their layout, without reading them yet."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cvcf.evaluation.datasets.alov import counterpart, read_alov
from cvcf.evaluation.datasets.folders import read_groundtruth_folder
from cvcf.evaluation.datasets.otb import read_otb_labels, read_otb_or_tlp, read_temple_color
from cvcf.evaluation.datasets.sources import FRAME_FOLDERS, files_in, find_source, is_video, videos_in
from cvcf.evaluation.datasets.uav123 import read_uav123, video_name
from cvcf.evaluation.datasets.videos import is_nfs, read_labelled, read_nfs, targets_in
from cvcf.evaluation.sequence import Sequence
from cvcf.video import image_files

type Reader = partial[Sequence]
"""Reads one sequence and gives it the name passed."""
type _Found = list[tuple[Path, Reader]]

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
    found = found or _of_uav123_frames(root) or (_of_file(root) if _holds_images(root) else [])
    # A toolkit's copy of the labels may lie beside the sequences themselves.
    found = [(place, reader) for place, reader in found if reader.func is not read_otb_labels] or found
    if all(reader.func is _unlabelled for _, reader in found):
        raise ValueError(
            f"{root} holds no sequence: expected groundtruth_rect.txt, groundtruth.txt, .ann files, "
            "UAV123's anno and data_seq folders, or a video or image folder beside a label file"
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
        yield from (loose := _of_loose_files(folder, files))
        taken = {reader.keywords.get("source") for _, reader in loose}
        children = [path for path in files.values() if path not in taken]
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
    for name, path in files.items():
        if name.endswith("_gt.txt") and (span := files.get(name.removesuffix("gt.txt") + "frames.txt")):
            return [(folder, partial(read_temple_color, path=path, span=span))]
    if (mot := folder / "gt" / "gt.txt").is_file():
        return _of_pair(folder, mot, find_source(folder))
    if all(name in files and files[name].is_dir() for name in ("annotations", "sequences")):  # VisDrone
        frames = files_in(files["sequences"])
        return [
            entry
            for name, path in files_in(files["annotations"]).items()
            if name.endswith(".txt")
            for entry in _of_pair(folder / path.stem, path, frames.get(name.removesuffix(".txt")))
        ]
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
    videos = videos_in(files)
    texts = [path for name, path in files.items() if name.endswith(_LABEL_SUFFIXES) and path.is_file()]
    for video in videos:
        if labels := [text for text in texts if text.stem.casefold() == video.stem.casefold()]:
            found += [entry for path in labels for entry in _of_pair(video.with_suffix(""), path, video)]
        elif len(videos) == len(texts) == 1:
            found += _of_pair(folder, texts[0], video)
    paired = {video.stem.casefold() for video in videos}
    for text in texts:
        images = files.get(text.stem.casefold())
        if not images or images.name.casefold() in (*paired, *FRAME_FOLDERS) or not _holds_images(images):
            continue
        if not _of_sequence_folder(images, files_in(images)):
            if folder.name in ("30", "240") and is_nfs(text):
                place = folder.parent.parent / folder.name / images.name
                found.append((place, partial(read_nfs, path=text, source=images)))
            else:
                found += _of_pair(images, text, images)
    for name in FRAME_FOLDERS:
        if not found and len(texts) == 1 and name in files and _holds_images(files[name]):
            found += _of_pair(folder, texts[0], files[name])
    has_frames = any(name in files for name in FRAME_FOLDERS[:2]) or any(v.stem == "video" for v in videos)
    # A sequence that lost its labels must not drop out of the dataset unnoticed.
    return found or ([(folder, partial(_unlabelled))] if has_frames else [])


def _holds_images(path: Path) -> bool:
    return path.is_dir() and bool(image_files(path))


def _of_pair(place: Path, path: Path, source: Path | None) -> _Found:
    """The sequence of a label file and its frames, or one for each id in the file."""
    reader = partial(read_labelled, path=path, source=source)
    targets = targets_in(path)
    if len(targets) < 2:
        return [(place, reader)]
    return [(place.with_name(f"{place.name}.{own}"), partial(reader, target=own)) for own in targets]


def _of_file(path: Path) -> _Found:
    """The sequences that a video or a label file belongs to."""
    files = files_in(path.parent)
    if is_video(path):
        pair = {name: file for name, file in files.items() if file.stem.casefold() == path.stem.casefold()}
        if len(pair) > 1:
            return _of_loose_files(path.parent, pair)
    found = _of_sequence_folder(path.parent, files)
    if found and is_video(path):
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
