"""OpenCV's spellings: ``TrackerKCF_create()``, ``TrackerKCF.create()`` and their like for every preset."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, Unpack

from cvcf.tracking.keywords import Keywords, spelt_out
from cvcf.tracking.presets import PRESETS
from cvcf.tracking.tracker import Tracker, preset

TrackerKCF_GRAY, TrackerKCF_CN, TrackerKCF_CUSTOM = 1, 2, 4


@dataclass(slots=True, kw_only=True)
class TrackerKCF_Params:
    """The fields and defaults of ``cv2.TrackerKCF_Params``; docs/opencv.md says what each does here."""

    detect_thresh: float = 0.5
    sigma: float = 0.2
    lambda_: float = 1e-4
    interp_factor: float = 0.075
    output_sigma_factor: float = 0.0625
    pca_learning_rate: float = 0.15
    resize: bool = True
    split_coeff: bool = True
    wrap_kernel: bool = False
    compress_feature: bool = True
    max_patch_size: int = 6400
    compressed_size: int = 2
    desc_pca: int = TrackerKCF_CN
    desc_npca: int = TrackerKCF_GRAY


class _Named(Tracker):
    _preset: ClassVar[str]

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        super().__init__(preset(self._preset, **settings))

    @classmethod
    @spelt_out
    def create(cls, **settings: Unpack[Keywords]) -> Self:
        """This tracker, with some settings changed."""
        return cls(**settings)


class TrackerKCF(_Named):
    """Multi-template, scale-adaptive KCF."""

    _preset = "kcf"
    Params = TrackerKCF_Params

    def __init__(self, parameters: Any = None, **settings: Unpack[Keywords]) -> None:
        translated: Any = {} if parameters is None else _translated(parameters)
        super().__init__(**translated | settings)

    @classmethod
    @spelt_out
    def create(cls, parameters: Any = None, **settings: Unpack[Keywords]) -> Self:
        """KCF, from OpenCV's ``parameters`` if given. Keywords override them."""
        return cls(parameters, **settings)


class TrackerFast(_Named):
    """SRDCF for real time."""

    _preset = "fast"


class TrackerFusion(_Named):
    """``TrackerFast`` with a second filter on a deep layer."""

    _preset = "fusion"


class TrackerPrecise(_Named):
    """``TrackerFusion`` with a network that fits the box's edges."""

    _preset = "precise"


class TrackerDCF(_Named):
    """DCF on HOG and colour names."""

    _preset = "dcf"


class TrackerSRDCF(_Named):
    """SRDCF on HOG."""

    _preset = "srdcf"


class TrackerDeepDCF(_Named):
    """DCF on a network's first layer."""

    _preset = "deepdcf"


class TrackerDeepSRDCF(_Named):
    """SRDCF on a network's first layer."""

    _preset = "deepsrdcf"


TrackerKCF_create = TrackerKCF.create
TrackerFast_create = TrackerFast.create
TrackerFusion_create = TrackerFusion.create
TrackerPrecise_create = TrackerPrecise.create
TrackerDCF_create = TrackerDCF.create
TrackerSRDCF_create = TrackerSRDCF.create
TrackerDeepDCF_create = TrackerDeepDCF.create
TrackerDeepSRDCF_create = TrackerDeepSRDCF.create


def _translated(parameters: Any) -> dict[str, Any]:
    """OpenCV's numbers suit its own features, so each counts by its ratio to OpenCV's default."""
    if not all(hasattr(parameters, field.name) for field in fields(TrackerKCF_Params)):
        raise TypeError(f"parameters must be a TrackerKCF_Params; got {type(parameters).__name__}")
    usual, ours = TrackerKCF_Params(), PRESETS["kcf"]

    def ratio(name: str) -> float:
        return float(f"{getattr(parameters, name) / getattr(usual, name):.6g}")  # cv2 stores float32.

    kcf: Any = ours.main.filter
    settings = {
        "loss_threshold": min(ours.loss_threshold * ratio("detect_thresh"), 1.0),
        "kernel_sigma": kcf.kernel_sigma * ratio("sigma"),
        "ridge": max(kcf.ridge * ratio("lambda_"), 1e-8),
        "learning_rate": min(kcf.learning_rate * ratio("interp_factor"), 1.0),
        "label_sigma": ours.main.label_sigma * ratio("output_sigma_factor"),
    }
    if not (parameters.desc_pca | parameters.desc_npca) & TrackerKCF_CN:
        settings |= {"features": "hog", "colour_weight": 0.0}
    return settings
