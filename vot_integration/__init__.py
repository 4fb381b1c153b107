"""cvcf's trackers in the official VOT toolkit: a TraX server, workspaces, and a toolkit plugin."""
