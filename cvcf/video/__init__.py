"""Frames from video files, images, cameras and streams."""

from cvcf.video.folders import image_files
from cvcf.video.images import read_image, to_bgr
from cvcf.video.reading import count_frames, frame_rate, open_source, read_frames
from cvcf.video.sources.base import Picture, Source

__all__ = [
    "Picture",
    "Source",
    "count_frames",
    "frame_rate",
    "image_files",
    "open_source",
    "read_frames",
    "read_image",
    "to_bgr",
]
