"""Running trackers on sequences, and storing the runs."""
