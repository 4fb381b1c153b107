"""Label and trajectory files."""
