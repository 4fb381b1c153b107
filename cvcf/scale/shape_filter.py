"""Size, aspect ratio and rotation by one-dimensional correlation filters, after fDSST's scale filter."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cvcf.arrays import Floats, Pixels
from cvcf.boxes import Pose
from cvcf.compiled import compiled
from cvcf.features.hog import hog
from cvcf.patches import Frame
from cvcf.scale.base import FixedScale, ScaleEstimator
from cvcf.settings import number

_RIDGE = 0.01


@dataclass(frozen=True, kw_only=True)
class ShapeFilter(FixedScale):
    scales: int = number(13, 5, 33)
    scale_step: float = number(1.04, 1.001, 1.5)
    aspect_step: float = number(0.0, 0, 1.5)
    angle_step: float = number(0.08, 0, 1.5)
    scale_rate: float = number(0.015, 0, 1)
    tile: int = number(24, 8, 64)
    context: float = number(1.0, 0.5, 3)
    ssigma: float = number(1.06, 0.1, 5)
    aspect_gain: float = number(1.0, 0, 1)
    angle_gain: float = number(1.0, 0, 1)
    aspect_decay: float = number(0.0, 0, 1)
    angle_decay: float = number(0.05, 0, 1)
    schedule: str = "s,"
    demean: bool = False

    def start(self, frame: Frame, pose: Pose) -> "ShapeEstimator":
        return ShapeEstimator(self, frame, pose)


class ShapeEstimator(ScaleEstimator):
    def __init__(self, settings: ShapeFilter, frame: Frame, pose: Pose) -> None:
        self._s = settings
        self._aspect = pose.width / pose.height
        step = math.log(settings.scale_step)
        steps = {
            "s": (step, step, 0.0),
            "a": (settings.aspect_step, -settings.aspect_step, 0.0),
            "r": (0.0, 0.0, settings.angle_step),
            "w": (step, 0.0, 0.0),
            "h": (0.0, step, 0.0),
        }
        view = self._view(frame, pose)
        self._axes = {
            k: _Axis(settings, steps[k], view, self._aspect) for k in set(settings.schedule) - {","}
        }
        self._turns = settings.schedule.split(",")
        self._turn = 0

    def _view(self, frame: Frame, pose: Pose) -> Pixels:
        reach = 2 * self._s.context
        return cv2.cvtColor(frame.patch(pose.scaled(reach, reach), self._s.tile * 5 // 2), cv2.COLOR_BGR2GRAY)

    def refine(self, frame: Frame, pose: Pose) -> Pose:
        s = self._s
        turn = self._turns[self._turn % len(self._turns)]
        self._turn += 1
        if not turn:
            return pose
        view = self._view(frame, pose)
        for k in turn:
            axis = self._axes[k]
            rate = 1 - (1 - s.scale_rate) ** (len(self._turns) / s.schedule.count(k))
            gain = {"a": s.aspect_gain, "r": s.angle_gain}.get(k, 1.0)
            pull = 0.0
            if k == "a":
                pull = -s.aspect_decay * math.log(pose.width / pose.height / self._aspect) / 2 / s.aspect_step
            if k == "r":
                pull = -s.angle_decay * math.sin(2 * pose.angle) / 2 / s.angle_step
            n = _follow(
                axis.features(view),
                axis.numerator,
                axis.denominator,
                axis.basis,
                axis.label,
                rate,
                gain,
                pull,
                s.demean,
            )
            across, down, angle = axis.step
            pose = pose.scaled(math.exp(n * across), math.exp(n * down))._replace(
                angle=pose.angle + n * angle
            )
        return pose


class _Axis:
    def __init__(
        self, settings: ShapeFilter, step: tuple[float, float, float], view: Pixels, aspect: float
    ) -> None:
        self.step = step
        count, tile = settings.scales, settings.tile
        self._tile = tile
        offsets = np.arange(count) - count // 2
        line = (np.arange(tile) + 0.5) / tile - 0.5
        u = line[None, None, :] * np.exp(offsets * step[0])[:, None, None]
        v = line[None, :, None] * np.exp(offsets * step[1])[:, None, None]
        cos, sin = (f(offsets * step[2])[:, None, None] for f in (np.cos, np.sin))
        side = len(view)
        x, y = (u * cos - v * sin / aspect, u * sin * aspect + v * cos)
        self._maps = [(m * side / 2 + (side - 1) / 2).reshape(-1, tile).astype(np.float32) for m in (x, y)]
        frequencies = np.arange(count // 2 + 1)
        waves = (
            np.exp(-2j * math.pi * np.outer(frequencies, offsets) / count)
            * np.cos(offsets * math.pi / (count + 1)) ** 2
        )
        self.basis = np.ascontiguousarray(np.stack([waves.real, waves.imag], axis=1), np.float32)
        self.label = np.exp(-2 * (math.pi * settings.ssigma * frequencies / count) ** 2).astype(np.float32)
        features = self.features(view)
        self.numerator = np.zeros((len(frequencies), 2, features.shape[1]), np.float32)
        self.denominator = np.zeros(len(frequencies), np.float32)
        _follow(
            features, self.numerator, self.denominator, self.basis, self.label, 1.0, 0.0, 0.0, settings.demean
        )

    def features(self, view: Pixels) -> Floats:
        tiles = cv2.remap(view, *self._maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        maps = hog(tiles.reshape(-1, self._tile, self._tile, 1), False)
        return maps.reshape(len(maps), -1)


@compiled("f8(f4[:,::1], f4[:,:,::1], f4[::1], f4[:,:,::1], f4[::1], f4, f8, f8, b1)")
def _follow(features, numerator, denominator, basis, label, rate, gain, pull, demean):
    count, size = features.shape
    spectra = np.zeros_like(numerator)
    response = np.empty(len(label), np.complex128)
    powers = np.empty(len(label), np.float32)
    if demean:
        mean = np.zeros(size, np.float32)
        for n in range(count):
            for i in range(size):
                mean[i] += features[n, i] / np.float32(count)
        for n in range(count):
            for i in range(size):
                features[n, i] -= mean[i]
    for k in range(len(label)):
        re, im, nr, ni = spectra[k, 0], spectra[k, 1], numerator[k, 0], numerator[k, 1]
        for n in range(count):
            c, s, row = basis[k, 0, n], basis[k, 1, n], features[n]
            for i in range(size):
                re[i] += c * row[i]
                im[i] += s * row[i]
        a = b = power = np.float32(0)
        for i in range(size):
            a += re[i] * nr[i] + im[i] * ni[i]
            b += im[i] * nr[i] - re[i] * ni[i]
            power += re[i] * re[i] + im[i] * im[i]
        response[k] = complex(a, b) * label[k] / (denominator[k] + _RIDGE)
        powers[k] = power
    best, top = 0.0, -np.inf
    stride = 0.5
    for level in range(3):
        centre = best
        for j in range(2 * (count // 2 if level == 0 else 4) + 1):
            at = centre + stride * ((j + 1) // 2) * (1 if j % 2 else -1)
            turn, wave, value = np.exp(2j * math.pi * at / count), 1 + 0j, 0.0
            for k in range(1, len(label)):
                wave *= turn
                value += (response[k] * wave).real
            if value > top:
                best, top = at, value
        stride /= 5
    best = best * gain + pull
    keep = np.float32(1) - rate
    for k in range(len(label)):
        phase = np.complex64(np.exp(2j * math.pi * k * best / count) * rate)
        c, s = phase.real, phase.imag
        re, im, nr, ni = spectra[k, 0], spectra[k, 1], numerator[k, 0], numerator[k, 1]
        for i in range(size):
            nr[i] = keep * nr[i] + c * re[i] - s * im[i]
            ni[i] = keep * ni[i] + c * im[i] + s * re[i]
        denominator[k] = keep * denominator[k] + rate * powers[k]
    return best
