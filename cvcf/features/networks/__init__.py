"""Convolutional networks as feature extractors. No other package of cvcf imports torch or ncnn."""

from cvcf.features.networks.trunk import Precision, Trunk, load_trunk

__all__ = ["Precision", "Trunk", "load_trunk"]
