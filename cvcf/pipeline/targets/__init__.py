"""From keyframes to a row for each target and frame."""
