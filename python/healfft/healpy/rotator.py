"""healpy.rotator, whose Rotator here turns maps with healfft. It needs healpy."""

import typing as _typing

import healpy as _healpy

from .._adapters import borrowed as _borrowed
from . import _maps


class _AnyRotator(type):
    def __instancecheck__(cls, instance: object) -> bool:
        """healpy's own count too, as they do where a program imports healpy."""
        return isinstance(instance, _healpy.Rotator) if cls is Rotator else super().__instancecheck__(instance)


class Rotator(_healpy.Rotator, metaclass=_AnyRotator):  # type: ignore[misc]
    __doc__ = _healpy.Rotator.__doc__

    rotate_map_pixel = _maps.rotate_map_pixel

    def get_inverse(self) -> "Rotator":
        return _adopted(super().get_inverse())

    def __mul__(self, other: _typing.Any) -> "Rotator":
        return _adopted(super().__mul__(other))


def _adopted(rotator: _typing.Any) -> Rotator:
    rotator.__class__ = Rotator
    return _typing.cast(Rotator, rotator)


__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.rotator")
