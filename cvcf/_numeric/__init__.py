"""Compilation, resampling, transforms and products: the arithmetic under the trackers."""
