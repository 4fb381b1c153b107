"""From cues to the probability that a box is on the target. benchmarks/fit_score.py fits the numbers."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from cvcf._numeric.arrays import Floats
from cvcf._numeric.compiled import compiled
from cvcf._numeric.products import dot
from cvcf.confidence.cues import NAMES, Cues

MODEL_FILE = Path(__file__).with_name("model.json")
INPUTS = (*NAMES, *(f"{name}_smoothed" for name in NAMES), "searching", "times_seen", "time_held", "has_deep")


class Model(NamedTuple):
    """A perceptron with one hidden layer. The last entry of each row is its bias."""

    hidden: Annotated[Floats, "f4[:,::1]"]
    output: Annotated[Floats, "f4[::1]"]


@cache
def load_model(path: Path = MODEL_FILE) -> Model:
    """The file lists each input's weights on the hidden units, and theirs on the log-odds."""
    stored = json.loads(path.read_bytes())
    hidden = np.array([stored["hidden"][name] for name in (*INPUTS, "bias")], np.float32)
    return Model(hidden.T.copy(), np.array(stored["output"], np.float32))


@compiled("Tuple((f8, f4[::1]))(Model, f8[::1], f8[::1], UniTuple(f8, 4))", brief=True)
def predict(model: Model, cues: Cues, smoothed: Cues, context: tuple[float, ...]) -> tuple[float, Floats]:
    """The probability, and the ``INPUTS`` that it came from, followed by a 1."""
    inputs, count = np.ones(model.hidden.shape[1], np.float32), cues.size
    for i in range(count):
        inputs[i], inputs[count + i] = cues[i], smoothed[i]
    for i in range(len(context)):
        inputs[2 * count + i] = context[i]
    odds = float(model.output[-1])
    for unit in range(len(model.hidden)):
        odds += model.output[unit] * max(dot(model.hidden[unit], inputs), 0.0)
    return 1 / (1 + np.exp(-min(max(odds, -30.0), 30.0))), inputs
