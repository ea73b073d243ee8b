"""python -m healfft."""
