"""Runs healfft beside ducc0, healpy and s2fft on the same inputs, and writes tables and a plot."""
