"""Which frames of a dataset become the toolkit's sequences, and under what names."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cvcf.evaluation import Sequence


class Clip(NamedTuple):
    """The frames of a sequence that the toolkit knows by one name."""

    name: str
    sequence: Sequence
    span: slice


def plan_clips(sequences: list[Sequence], *, labelled_throughout: bool) -> list[list[Clip]]:
    """Each sequence's clips: one from its first label on, or one for each stretch of labelled frames.

    The toolkit's supervised experiment takes a frame without a label for a failure, and cannot restart on it.
    """
    short_names = Counter(sequence.short_name.casefold() for sequence in sequences)
    taken = {"list.txt"}
    plan = []
    for sequence in sequences:
        if sequence.source is None:
            raise ValueError(f"{sequence.name} has labels but no frames")
        if sequence.layout == "alov":
            sequence = _interpolated(sequence)
        first = int(sequence.labelled.argmax())
        spans = _labelled_spans(sequence) if labelled_throughout else [slice(first, len(sequence))]
        name = sequence.short_name if short_names[sequence.short_name.casefold()] == 1 else sequence.name
        names = [f"{name}-from{span.start + 1}" if len(spans) > 1 else name for span in spans]
        plan.append([Clip(_unused(n, taken), sequence, span) for n, span in zip(names, spans, strict=True)])
    return plan


def _labelled_spans(sequence: Sequence) -> list[slice]:
    edges = np.flatnonzero(np.diff(sequence.labelled, prepend=False, append=False)).reshape(-1, 2)
    spans = [slice(start, stop) for start, stop in edges.tolist() if stop - start > 1]
    if not spans:
        raise ValueError(
            f"{sequence.name} has no two labelled frames in a row, which a supervised experiment needs; "
            "use --stack unsupervised"
        )
    return spans


def _interpolated(sequence: Sequence) -> Sequence:
    """ALOV300++ labels every few frames, though the target is there in all of them."""
    known = np.flatnonzero(sequence.labelled)
    frames = np.arange(len(sequence))
    # Boxes, as the corners of two labels need not come in the same order.
    columns = [np.interp(frames, known, own, left=np.nan, right=np.nan) for own in sequence.boxes[known].T]
    return replace(sequence, boxes=np.stack(columns, axis=1), polygons=None, unknown=None)


def _unused(name: str, taken: set[str]) -> str:
    """TraX carries only ASCII paths, and the toolkit reads names as patterns and formats."""
    name = candidate = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
    number = 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate.casefold())
    return candidate
