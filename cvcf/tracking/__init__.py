"""The tracking loop and its interfaces."""

from cvcf.tracking import pickles as pickles  # Loaded before any pickle looks for its classes.
