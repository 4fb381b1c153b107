"""Frames from video files, image folders and cameras."""

from cvcf.video.folders import image_files
from cvcf.video.images import read_image, to_bgr
from cvcf.video.reading import count_frames, frame_rate, read_frames

__all__ = ["count_frames", "frame_rate", "image_files", "read_frames", "read_image", "to_bgr"]
