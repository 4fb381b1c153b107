"""The names that ``cvcf`` exports. Importing this compiles or loads every hot loop."""

import cvcf.legacy as legacy
from cvcf.tracking.multi import MultiTracker, Target
from cvcf.tracking.opencv_names import (
    TrackerDCF,
    TrackerDCF_create,
    TrackerDeepDCF,
    TrackerDeepDCF_create,
    TrackerDeepSRDCF,
    TrackerDeepSRDCF_create,
    TrackerFast,
    TrackerFast_create,
    TrackerFusion,
    TrackerFusion_create,
    TrackerKCF,
    TrackerKCF_CN,
    TrackerKCF_create,
    TrackerKCF_CUSTOM,
    TrackerKCF_GRAY,
    TrackerKCF_Params,
    TrackerSRDCF,
    TrackerSRDCF_create,
)
from cvcf.tracking.tracker import TRACKER_NAMES, Tracker, create

__all__ = [
    "TRACKER_NAMES",
    "MultiTracker",
    "Target",
    "Tracker",
    "TrackerDCF",
    "TrackerDCF_create",
    "TrackerDeepDCF",
    "TrackerDeepDCF_create",
    "TrackerDeepSRDCF",
    "TrackerDeepSRDCF_create",
    "TrackerFast",
    "TrackerFast_create",
    "TrackerFusion",
    "TrackerFusion_create",
    "TrackerKCF",
    "TrackerKCF_CN",
    "TrackerKCF_CUSTOM",
    "TrackerKCF_GRAY",
    "TrackerKCF_Params",
    "TrackerKCF_create",
    "TrackerSRDCF",
    "TrackerSRDCF_create",
    "create",
    "legacy",
]
