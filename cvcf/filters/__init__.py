"""Correlation filters: spectra in, responses out."""
