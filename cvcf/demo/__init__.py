"""A rendered scene and a comparison of trackers on it: the work behind `cvcf demo`."""
