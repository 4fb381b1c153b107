"""The search for a lost target."""
