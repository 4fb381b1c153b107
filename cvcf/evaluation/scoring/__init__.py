"""From trajectories to figures."""
