"""Track targets through a source and write the results: the work behind `cvcf track`."""
