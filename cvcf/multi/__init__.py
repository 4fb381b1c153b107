"""Many targets in one video."""
