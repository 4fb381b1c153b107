"""What each column of a label or trajectory file holds, from its header or else from its numbers."""

import re
from collections import defaultdict

import numpy as np

from cvcf.evaluation.formats.tables import Table

type Columns = dict[str, int]
"""Positions by meaning: a box's `x y w h right bottom cx cy`, a polygon's `x1 y1 ...`, or a word below."""

_X_WORDS = {
    "x": "left xmin minx xtl tlx topleftx xtopleft xleft leftx bx startx xstart mincol colmin",
    "w": "w width",
    "right": "right xmax maxx xbr brx bottomrightx xbottomright xright rightx endx xend maxcol colmax",
    "cx": "cx xc xcenter centerx xcentre centrex xcentroid centroidx xmid midx",
}
_Y_WORDS = {
    "y": "top ymin miny ytl tly toplefty ytopleft ytop topy by starty ystart minrow rowmin",
    "h": "h height",
    "bottom": "bottom ymax maxy ybr bry bottomrighty ybottomright ybottom bottomy endy yend maxrow rowmax",
    "cy": "cy yc ycenter centery ycentre centrey ycentroid centroidy ymid midy",
}
_OTHER_WORDS = {
    "frame": "frame frameid frameindex frameidx frameno framenum framenumber",
    "id": "id target targetid track trackid trackerid objectid objid",
    "lost": "lost islost absent isabsent absence outside outofview",
    "found": "found visible isvisible present exist exists",
    "score": "score conf confidence",
    "angle": "angle rotation theta",
}
_MEANINGS = {
    word: meaning for meaning, words in (_X_WORDS | _Y_WORDS | _OTHER_WORDS).items() for word in words.split()
}
_AFFIXES = re.compile(
    r"(?P<prefix>(?:bounding|bbox|box|bb|rect|roi|gt|object|obj|target|region|position|pos)*)"
    r"(?P<word>.+?)(?:px|pixels?|norm|normali[sz]ed|rel)?"
)
_CORNER = re.compile(r"[xy]\d+")
_AXES = (("x", "w", "right", "cx"), ("y", "h", "bottom", "cy"))
_BOX = ("x", "y", "w", "h")
_ADVICE = "add a header such as frame,x,y,w,h"


def is_understood(header: list[str]) -> bool:
    """Whether a header says where a region is."""
    return bool(_named(header))


def unused_columns(header: list[str]) -> list[int]:
    """The columns that may hold anything, because the header names a region in others."""
    used = [index for name, index in _named(header).items() if name not in ("frame", "id", "score")]
    return [index for index in range(len(header)) if index not in used] if used else []


def find_columns(table: Table) -> Columns | None:
    """None for rows of plain boxes and polygons. Raises ValueError rather than guess."""
    header, width = table.header, max(map(len, table.rows))
    if columns := _named(header):
        if len(header) != width:
            raise table.error(0, f"the header has {len(header)} names but the rows have {width} numbers")
        return columns
    coordinates = [word for word in _candidates(header) if word not in _OTHER_WORDS]
    if table.header_fits or len(coordinates) > 1:
        raise ValueError(
            f"{table.path}: the header {', '.join(header)} does not say where one box is; name the columns "
            "x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h, or put # before a title"
        )
    names = _from_numbers(table, np.array([row for row in table.rows if len(row) == width]))
    return {name: index for index, name in enumerate(names)} if names else None


def is_fractional(coordinates: np.ndarray) -> bool:
    """Whether these are fractions of the frame, of which a box at the edge may have a little over 1."""
    sizes = np.abs(coordinates[np.isfinite(coordinates)])
    return bool((sizes % 1).any() and sizes.max() <= 1.5)


def _candidates(header: list[str]) -> dict[str, list[int]]:
    """The columns that each meaning could be. `bbox_w` wins over `width`, and `left` over `x`."""
    ranked: dict[str, list[tuple[bool, int]]] = defaultdict(list)
    for index, name in enumerate(header):
        squeezed = re.sub(r"[\W_]", "", name)
        if match := _AFFIXES.fullmatch(squeezed):
            word = squeezed if squeezed in _MEANINGS else match["word"]
            if word in _MEANINGS or word in ("x", "y") or _CORNER.fullmatch(word):
                is_vague = squeezed in ("x", "y", "width", "height", "id")
                ranked[_MEANINGS.get(word, word)].append((is_vague, index))
    return {key: [index for rank, index in own if rank == min(own)[0]] for key, own in ranked.items()}


def _named(header: list[str]) -> Columns:
    """Empty unless the header describes exactly one region."""
    found = _candidates(header)
    numbers = sorted(int(word[1:]) for word in found if _CORNER.fullmatch(word) and word[0] == "x")
    if any(f"{axis}{number}" not in found for number in numbers for axis in "xy"):
        return {}
    if len(numbers) > 2:
        kept = [f"{axis}{number}" for number in numbers for axis in "xy"]
    else:
        corners = [("right", "bottom")] if numbers == [2] else [("x", "y"), ("right", "bottom")]
        for number, (x, y) in zip(numbers, corners, strict=False):
            found |= {x: found[f"x{number}"], y: found[f"y{number}"]}
        kept = []
        for start, size, end, centre in _AXES:
            # Two edges come first: beside them, Pascal VOC's width and height are the image's.
            pairs = [
                pair for pair in ((start, end), (centre, size), (start, size)) if found.keys() >= {*pair}
            ]
            if not pairs:
                return {}
            kept += pairs[0]
    if any(len(found[key]) > 1 for key in kept):
        return {}
    return {key: found[key][0] for key in (*kept, *_OTHER_WORDS) if key in found}


def _from_numbers(table: Table, values: np.ndarray) -> tuple[str, ...] | None:
    values = values[np.isfinite(values).all(axis=1)] if np.isfinite(values).all(axis=1).any() else values
    width, first, last = values.shape[1], values[:, 0], values[:, -1]
    if width == 5 and is_fractional(values[:, 1:]) and not np.ptp(first):
        return "class", "cx", "cy", "w", "h"  # YOLO
    if width in (4, 5, 6) and is_fractional(values[:, width > 4 :]):
        raise table.error(0, "fractions of the frame could be x,y,w,h or cx,cy,w,h; add one as a header")
    if width == 5:
        return (*_BOX, _last_column(table, last, values[:, 2])) if _is_share(last) else ("frame", *_BOX)
    is_numbered = width > 5 and not (values[:, :2] % 1).any()
    if width == 6:
        if _is_share(last):
            return "frame", *_BOX, _last_column(table, last, values[:, 3])
        if is_numbered and (len(set(first)) < len(first) or set(values[:, 1]) in ({-1}, {0}, {1})):
            return "frame", "id", *_BOX
        if is_numbered and not np.ptp(values[:, 1]):
            raise table.error(0, f"the rows could be frame,id,x,y,w,h or frame,x,y,w,h,score; {_ADVICE}")
        return "frame", *_BOX, "score"
    if is_numbered and 7 <= width <= 10:
        is_flagged = (abs(values[:, 6]) <= 1).all() and (width != 8 or (abs(last) <= 1).all())
        if width == 7 or is_flagged or (last == -1).all():
            return "frame", "id", *_BOX, "counted", *(f"column {index + 1}" for index in range(7, width))
        if width == 10 and len(first) > 2 and first[0] <= 1 and np.isin(np.diff(first), (0, 1)).all():
            raise table.error(0, f"the rows could be polygons or MOT's frame,id,x,y,w,h,...; {_ADVICE}")
    return None


def _is_share(values: np.ndarray) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())


def _last_column(table: Table, values: np.ndarray, widths: np.ndarray) -> str:
    """A flag is `lost` if it is 0 at the start, where the target must be present."""
    flags = values[widths > 0]
    if (values % 1).any() or flags.all():
        return "score"
    if flags[0]:
        raise table.error(0, f"the last column could mean lost or found; {_ADVICE},found")
    return "lost"
