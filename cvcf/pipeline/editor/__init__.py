"""The window in which keyframes are drawn and the tracking is watched."""
