"""From cues to the probability that a box is on the target. benchmarks/fit_score.py fits the numbers."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import dot
from cvcf.confidence.cues import DEEP, NAMES, REFINED, TIME_LOST, Cues

MODEL_FILE = Path(__file__).with_name("model.json")
_SMOOTHING = 0.25
# A break in the look is remembered while the references already follow what came after. It fades like this.
_DIPS = dict.fromkeys(("height", "shape_last", "palette_last", "thumbnail_last", "shape_recent"), 0.08)
_DIPS |= dict.fromkeys(("nearness", "shape_verifier", "palette_verifier", "response", "ring_recent"), 0.007)
_DIPS |= {"continuity": 0.03}
INPUTS = (
    *NAMES,
    *(f"{name}_smoothed" for name in NAMES),
    *(f"{name}_lowest" for name in _DIPS),
    *(f"{name}_usual" for name in NAMES[:TIME_LOST]),
    *("searching", "times_seen", "time_held", "has_deep", "has_refiner"),
)
_DIPPING, _FADING = tuple(map(NAMES.index, _DIPS)), tuple(_DIPS.values())
_NETWORKS = ((DEEP.start, DEEP.stop), (REFINED.start, REFINED.stop))


class Model(NamedTuple):
    """A perceptron with one hidden layer. The last entry of each row is its bias."""

    hidden: Annotated[Floats, "f4[:,::1]"]
    output: Annotated[Floats, "f4[::1]"]


@cache
def load_model(path: Path = MODEL_FILE) -> Model:
    """The file lists the weights of the inputs that count on the hidden units, and theirs on the log-odds."""
    stored = json.loads(path.read_bytes())
    hidden = np.zeros((len(stored["output"]) - 1, len(INPUTS) + 1), np.float32)
    for name, weights in stored["hidden"].items():
        hidden[:, (*INPUTS, "bias").index(name)] = weights
    return Model(hidden, np.array(stored["output"], np.float32))


@compiled("Tuple((f8, f4[::1]))(Model, f8[::1], f4[::1], f4[::1], b1, i8)", brief=True)
def predict(
    model: Model, cues: Cues, before: Floats, usual: Floats, searching: bool, frames: int
) -> tuple[float, Floats]:
    """The probability, and the ``INPUTS`` that it came from, followed by a 1.

    ``before`` has those of the verdict that this one continues, and ``usual`` the trusted frames' cues.
    Either may be empty. So many ``frames`` were held.
    """
    inputs, count, goes_on = np.ones(model.hidden.shape[1], np.float32), cues.size, before.size > 0
    for i in range(count):
        inputs[i] = cues[i]
        inputs[count + i] = (
            before[count + i] + _SMOOTHING * (cues[i] - before[count + i]) if goes_on else cues[i]
        )
    at = 2 * count
    for k in range(len(_DIPPING)):
        now = cues[_DIPPING[k]]
        inputs[at] = min(now, before[at] + _FADING[k] * (now - before[at])) if goes_on else now
        at += 1
    for i in range(TIME_LOST):
        inputs[at] = usual[i] if usual.size else cues[i]
        at += 1
    inputs[at], inputs[at + 2] = searching, np.log1p(min(frames, 30))
    inputs[at + 1] = np.log1p(min(np.exp(before[at + 1]), 10.0)) if searching and goes_on else 0.0
    at += 3
    for start, stop in _NETWORKS:
        has_run, had_run = cues[stop - 1] != 0, goes_on and before[stop - 1] != 0
        for i in range(start, stop):
            if had_run and not has_run and not searching:  # The networks do not run on every frame.
                inputs[i], inputs[count + i] = before[i], before[count + i]
            elif has_run != had_run:
                inputs[count + i] = cues[i]
        inputs[at] = inputs[stop - 1] != 0
        at += 1
    odds = float(model.output[-1])
    for unit in range(len(model.hidden)):
        odds += model.output[unit] * max(dot(model.hidden[unit], inputs), 0.0)
    return 1 / (1 + np.exp(-min(max(odds, -30.0), 30.0))), inputs
