"""The four transforms of torch-harmonics, with its arguments, attributes and results, and with no tables.

They follow the version of that package that is installed, or the newest if none is.
"""

from ._transforms import InverseRealSHT, InverseRealVectorSHT, RealSHT, RealVectorSHT

__all__ = ["InverseRealSHT", "InverseRealVectorSHT", "RealSHT", "RealVectorSHT"]
