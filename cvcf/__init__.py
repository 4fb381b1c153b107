"""Correlation-filter object trackers behind OpenCV's Tracker interface.

tracker = cvcf.TrackerKCF_create()
tracker.init(frame, (x, y, width, height))
found, box = tracker.update(next_frame)
"""

# Lazy, so that reading video and scoring do not wait for the compiled loops.
lazy import cvcf.legacy as legacy
lazy from cvcf.compat.opencv import (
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
    TrackerPrecise,
    TrackerPrecise_create,
    TrackerSRDCF,
    TrackerSRDCF_create,
)
lazy from cvcf.multi.detections import Detections, TargetArrays
lazy from cvcf.multi.matching import Matching
lazy from cvcf.multi.tracker import MultiTracker, Target
lazy from cvcf.tracking.tracker import TRACKER_NAMES, Tracker, create

__version__ = "0.5.0"
__all__ = [
    "TRACKER_NAMES",
    "Detections",
    "Matching",
    "MultiTracker",
    "Target",
    "TargetArrays",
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
    "TrackerPrecise",
    "TrackerPrecise_create",
    "TrackerSRDCF",
    "TrackerSRDCF_create",
    "create",
    "legacy",
]
