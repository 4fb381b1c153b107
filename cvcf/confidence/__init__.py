"""Whether a detection is the target."""
