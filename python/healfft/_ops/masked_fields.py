"""The work on maps behind PseudoCl: from masks and masked maps on a device to their spectra on the host."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.item import DOUBLE, Item
from .._arrays.library import LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import Array, Space, space_of
from .._constants import ZERO_UNSEEN, Ordering
from .._core.cache import cached_plan
from .._core.plan import Plan
from .._core.shapes import arrays_of
from .._core.spec import describe_quickly
from .._cuda.captures import is_capturing
from .._cuda.devices import HOST

_SLICE_BYTES = 1 << 28  # of a batch's maps, which bounds the memory of their coefficients and workspace
_SUSPICIOUS = 1e12  # One UNSEEN pixel gives a greater spectrum, and so do some units.


class MaskedField(NamedTuple):
    mask: Array  # in the memory of the device
    spin: int

    @property
    def components(self) -> int:
        return 2 if self.spin else 1


class Analysis(NamedTuple):
    """How maps are analysed."""

    nside: int
    ordering: Ordering
    precision: int
    device: int
    iterations: int
    flags: int = 0

    def checked(
        self, name: str, spectra_of: Callable[..., NDArray[np.float64]], *arguments: Any
    ) -> NDArray[np.float64]:
        """The result of one of the methods below, unless a bad pixel has spoilt it."""
        spectra = spectra_of(self, *arguments)
        if not np.isfinite(size := abs(spectra).max(initial=0)):
            raise ValueError(f"{name} has a pixel that is not finite")
        if (
            size > _SUSPICIOUS
            and abs(spectra_of(self._replace(flags=ZERO_UNSEEN), *arguments) - spectra).max() > size / 2
        ):
            raise ValueError(f"{name} has a pixel that is UNSEEN, so the mask must be 0 there")
        return spectra

    def keep(self, name: str, mask: Any) -> Array:
        """A copy on the device, complete on return."""
        plan, space = self._plan(0, 0, "none"), self._space(space_of(mask))
        session = Session(space, plan.handle)
        kept = session.take(name, mask, plan.dtype)
        if not isinstance(space, LibrarySpace):
            given, kept = kept, space.empty(kept.shape, plan.dtype)
            kept[...] = given
        _native.wait(session.stream, plan.handle)
        return kept

    def mask_spectrum(self, lmax: int, first: list[Array], second: list[Array]) -> NDArray[np.float64]:
        """Each of the two is one mask, or two to be multiplied."""
        space, plan = self._space(space_of(first[0])), self._plan(lmax, 0)
        alm = other = self._analyse(plan, space, *first)
        if sorted(map(id, first)) != sorted(map(id, second)):
            other = self._analyse(plan, space, *second)
        return self._spectra(lmax, space, [(alm, other)]).ravel()

    def pseudo_spectra(
        self, lmax: int, fields: tuple[MaskedField, MaskedField], maps: Any, other_maps: Any
    ) -> NDArray[np.float64]:
        """(..., spectra, lmax + 1), with each component of the first field against each of the second."""
        home, plans = space_of(maps), [self._plan(lmax, field.spin) for field in fields]
        items, space = [arrays_of(plan.spec).forward_in for plan in plans], self._space(home)
        session = Session(home, plans[0].handle)
        first = session.input("maps", maps, items[0]).reshape(-1, *items[0].shape)
        second = first
        if other_maps is not None:
            second = session.input("other_maps", other_maps, items[1]).reshape(-1, *items[1].shape)
        result = np.empty((len(first), fields[0].components * fields[1].components, lmax + 1))
        step = math.ceil(_SLICE_BYTES / (items[0].size * items[0].dtype.itemsize))
        for part in (slice(start, start + step) for start in range(0, len(first), step)):
            alm = other = self._components(plans[0], space, first[part], fields[0])
            if second is not first or fields[1].mask is not fields[0].mask:
                other = self._components(plans[1], space, second[part], fields[1])
            pairs = [pair for item in zip(alm, other, strict=True) for pair in itertools.product(*item)]
            result[part] = self._spectra(lmax, space, pairs).reshape(result[part].shape)
        return result.reshape(*session.batch or (), *result.shape[1:])

    def _plan(self, lmax: int, spin: int, transform: Any = "sht") -> Plan:
        options: Any = {"transform": transform, "spin": spin, "ordering": self.ordering}
        return cached_plan(describe_quickly(self.nside, lmax, None, self.precision, options), self.device)

    def _space(self, home: Space) -> Space:
        """Where the coefficients of such arrays are held."""
        if is_capturing(home.stream()):
            raise RuntimeError("PseudoCl waits for the stream, so it cannot run during a graph capture")
        is_staged = home.device == HOST and self.device != HOST
        return LibrarySpace(self._plan(0, 0, "none").handle) if is_staged else home

    def _analyse(self, plan: Plan, space: Space, maps: Array, mask: Array = None) -> Array:
        """`mask` is on the device, and so is `maps` if it has no batch; either may be of another array library."""
        session, arrays = Session(space, plan.handle), arrays_of(plan.spec)

        def address(kept: Array) -> int:
            session.share(kept)
            return space_of(kept).address(kept)

        source = address(maps) if len(maps.shape) == 1 else session.input("maps", maps, arrays.forward_in)
        alm = session.output(None, arrays.forward_out)
        session.call.iterations, session.call.pixel_factors = self.iterations, 0 if mask is None else address(mask)
        session.call.flags |= self.flags
        session.set_workspace(None, _native.workspace_size)
        session.run(_native.forward, source, alm)
        return alm

    def _components(self, plan: Plan, space: Space, maps: Array, field: MaskedField) -> list[list[Array]]:
        alm = self._analyse(plan, space, maps, field.mask)
        return [[alm[i][0], alm[i][1]] if field.spin else [alm[i]] for i in range(len(alm))]

    def _spectra(self, lmax: int, space: Space, pairs: list[tuple[Array, Array]]) -> NDArray[np.float64]:
        plan, spectra = self._plan(lmax, 0, "none"), np.empty((len(pairs), lmax + 1))
        session = Session(space, plan.handle)
        on_device = session.output(None, Item(spectra.shape, DOUBLE))
        for index, (alm, other) in enumerate(pairs):
            session.run(_native.alm2cl, alm, other, on_device[index])
        _native.copy(session.stream, plan.handle, space.address(on_device), _native.address_of(spectra), spectra.nbytes)
        return spectra
