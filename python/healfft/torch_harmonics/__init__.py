"""The four transforms of torch-harmonics 0.6 to 0.9, with its arguments, attributes and results, and with no tables.

They need PyTorch, but not torch-harmonics. They follow the version of that package that is installed, or 0.9.4 if none
is. :doc:`/torch_harmonics` lists what depends on the version, and shows how to run a program without changing it.

The classes are built on :mod:`healfft.torch`, and have its derivatives, `vmap`, compilation and CUDA graphs. They share
these rules:

Precision
    It follows the input. Integers run in PyTorch's default type. On a GPU, `float32` and narrower types use single
    arithmetic, so the card needs no quick FP64.

Batches
    Leading axes are a batch. One plan serves every batch size.

Checkpoints
    The `state_dict` is empty, as in torch-harmonics, so checkpoints load in both directions.

Attributes
    Each argument is an attribute of the same name. `lmax` and `mmax` hold the limits that are in effect.

Tables
    If you read `weights`, `pct` or `dpct`, the installed torch-harmonics makes that table. The transform does not use
    it, and until then `buffers()` has only a scalar in its place. The classes that :func:`healfft.install` puts in
    place differ: they make the table for `buffers()` too, and use it from then on.

Example:
    A round trip of a band-limited field:

    >>> import torch
    >>> from healfft.torch_harmonics import InverseRealSHT, RealSHT
    >>> arguments = dict(nlat=4, nlon=8, lmax=4, mmax=4, grid="legendre-gauss")
    >>> alm = torch.ones(4, 4, dtype=torch.complex128).tril()
    >>> torch.allclose(RealSHT(**arguments)(InverseRealSHT(**arguments)(alm)), alm)
    True
"""

from ._transforms import InverseRealSHT, InverseRealVectorSHT, RealSHT, RealVectorSHT

__all__ = ["InverseRealSHT", "InverseRealVectorSHT", "RealSHT", "RealVectorSHT"]
