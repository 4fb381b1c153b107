"""The named trackers."""

from copy import replace

from cvcf.features.colour_names import ColourNames
from cvcf.features.conv import Conv
from cvcf.features.hog import Hog
from cvcf.filters.dcf import Dcf
from cvcf.filters.kcf import Kcf
from cvcf.filters.srdcf import Srdcf
from cvcf.scale.pyramid import Pyramid
from cvcf.scale.refiners.vittrack import VitTrack
from cvcf.scale.shape_filter import ShapeFilter
from cvcf.tracking.branch import BranchSettings
from cvcf.tracking.settings import Assistant, Settings

_COMPACT = (Hog(components=9, texture=False), ColourNames(components=3, gain=0.6))

_SIZE_ALONE = ShapeFilter(aspect_interval=0, rotation_interval=0)

_FAST = Settings(
    main=BranchSettings(
        features=_COMPACT,
        filter=Srdcf(
            learning_rate=0.02, penalty_floor=3.0, penalty_edge=12.0, iterations=3, train_interval=3
        ),
        patch_size=96,
        label_sigma=0.085,
    ),
    scale=ShapeFilter(),
    padding=4.5,
    colour_weight=0.7,
    outline_gain=0.8,
    learn_easy_frames=False,
)

_DEEP = BranchSettings(
    features=(Conv(layer=4, components=64, precision="auto"),),
    filter=Srdcf(learning_rate=0.02, penalty_floor=1.0, penalty_edge=14.0, iterations=3),
    patch_size=192,
    label_sigma=0.17,
    augment=True,
)

_ASSISTANT = Assistant(branch=_DEEP, assistant_weight=2.5, assistant_interval=8)

_FIRST_LAYER = Conv(layer=1, cell=6, contrast_floor=0.05, precision="auto")

_DCF = Settings(
    main=BranchSettings(features=(Hog(), ColourNames(gain=0.5)), filter=Dcf(), patch_size=96),
    scale=_SIZE_ALONE,
    padding=2.5,
    squareness=0.5,
)

_SRDCF = Settings(
    main=BranchSettings(features=(Hog(),), filter=Srdcf(train_interval=2), patch_size=200),
    scale=_SIZE_ALONE,
)

PRESETS = frozendict(
    {
        "fast": _FAST,
        "kcf": Settings(
            main=BranchSettings(features=_COMPACT, filter=Kcf(), patch_size=96, label_sigma=0.1),
            scale=Pyramid(scale_step=1.04, size_interval=3),
            padding=2.7,
            colour_weight=1.3,
            colour_focus=0.85,
        ),
        "dcf": _DCF,
        "srdcf": _SRDCF,
        "deepdcf": replace(
            _DCF,
            main=BranchSettings(
                features=(_FIRST_LAYER,), filter=Dcf(learning_rate=0.018), patch_size=224, label_sigma=0.08
            ),
        ),
        "deepsrdcf": Settings(
            main=BranchSettings(
                features=(replace(_FIRST_LAYER, components=40),),
                filter=Srdcf(penalty_floor=2.0, penalty_edge=14.0, train_interval=2),
                patch_size=224,
                label_sigma=0.085,
            ),
            scale=_SIZE_ALONE,
        ),
        "fusion": replace(_FAST, assistants=(replace(_ASSISTANT, size_gain=0.3),)),
        "precise": replace(_FAST, assistants=(_ASSISTANT,), refiner=VitTrack(), outline_gain=0.0),
    }
)
