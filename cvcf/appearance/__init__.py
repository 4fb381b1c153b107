"""How the target looks: filter branches, the colour model and exemplars."""
