"""Jobs on a video: the work behind `cvcf track`."""

lazy from cvcf.pipeline.job import Summary, track_video
lazy from cvcf.pipeline.rows import Row
lazy from cvcf.pipeline.targets.keyframes import Keyframe

__all__ = ["Keyframe", "Row", "Summary", "track_video"]
