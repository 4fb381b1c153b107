"""From patches to maps of cells."""
