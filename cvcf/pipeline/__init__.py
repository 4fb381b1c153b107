"""Jobs on a video: the work behind `cvcf track`."""

from cvcf.pipeline.job import Summary, track_video
from cvcf.pipeline.rows import Row
from cvcf.pipeline.targets.keyframes import Keyframe

__all__ = ["Keyframe", "Row", "Summary", "track_video"]
