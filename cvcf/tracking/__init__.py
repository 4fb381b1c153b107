"""The tracking loop and its interfaces."""
