""":class:`healfft.healpy.Rotator`, under healpy's name for its module.

Importing it needs healpy. Any other name is that of `healpy.rotator`.
"""

import typing as _typing

import healpy as _healpy

from .._adapters import borrowed as _borrowed
from . import _maps


class _AnyRotator(type):
    def __instancecheck__(cls, instance: object) -> bool:
        """healpy's own count too, as they do where a program imports healpy."""
        return isinstance(instance, _healpy.Rotator) if cls is Rotator else super().__instancecheck__(instance)


class Rotator(_healpy.Rotator, metaclass=_AnyRotator):  # type: ignore[misc]
    """A subclass of healpy's `Rotator` whose :meth:`rotate_map_pixel` runs on healfft. It needs healpy.

    The constructor and all other methods are healpy's. So `rotate_alm` and `rotate_map_alms` use healfft only under
    :func:`healfft.install`. A product of these rotators has this class too, and `isinstance` also accepts healpy's own.

    Args:
        rot, deg, eulertype: Up to three Euler angles, whether they are in degrees, and their convention.
        coord: The coordinate systems to go from and to, such as `"GC"`.
        inv: Whether to take the inverse rotation.
    """

    rotate_map_pixel = _maps.rotate_map_pixel

    def get_inverse(self) -> "Rotator":
        """Returns the opposite rotation, as an instance of this class."""
        return _adopted(super().get_inverse())

    def __mul__(self, other: _typing.Any) -> "Rotator":
        return _adopted(super().__mul__(other))


def _adopted(rotator: _typing.Any) -> Rotator:
    rotator.__class__ = Rotator
    return _typing.cast(Rotator, rotator)


__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.rotator")
