"""Transforms as layers. They hold options and no tables, since a call finds its plan by the input's device and type.

Saved models name this module, its public classes and their attributes.
"""

from typing import Any, Unpack

import torch

from .._arrays.arguments import integer
from .._autodiff.layout import AlmLabels
from .._constants import F32
from .._core.grid import Grid
from .._core.shapes import arrays_of, check_analysis
from .._core.spec import Options, Pixelisation
from ._library import TORCH, layout_on


def _constant(value: Any) -> Any:
    """A copy that torch.compile takes as a constant, and that the caller cannot change later."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(value) if isinstance(value, list) else value


class _Transform(torch.nn.Module):  # type: ignore[misc]
    _FIXED: Options = {"transform": "sht"}  # noqa: RUF012 (It is only read.)

    def __init__(
        self, nside: Pixelisation = None, lmax: int | None = None, mmax: int | None = None, **options: Unpack[Options]
    ) -> None:
        super().__init__()
        for name, value in self._FIXED.items():
            if (given := options.get(name, value)) != value:
                raise TypeError(f"{name} = {given!r}, but {type(self).__name__} has {name}={value!r}")
        spec = TORCH.describe(nside, lmax, mmax, F32, options | self._FIXED)
        arrays_of(spec)  # The library judges the options now, and not at the first call.
        self.nside: int = spec.nside
        self.grid: Grid | None = spec.grid
        self.lmax: int = spec.lmax
        self.mmax: int = spec.mmax
        self.options: Any = {name: _constant(value) for name, value in options.items() if name != "grid"}
        # Only its device and type are read. Tables in buffers would be rounded by a cast, and spoilt by to_empty().
        self.register_buffer("_place", torch.zeros(()), persistent=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._place.dtype == torch.uint8:  # as 0.2.0 saved it, which no cast would reach
            self._place: torch.Tensor = self._place.float()

    def alm_labels(self) -> AlmLabels:
        """The l, m and multiplicity of each stored number of one component, on the module's device."""
        spec = TORCH.coefficients_spec(self.lmax, self.mmax, self.options | self._FIXED)
        return layout_on(self._place.device, spec).labels()

    def extra_repr(self) -> str:
        options = [f"{name}={'...' if type(value) is tuple else repr(value)}" for name, value in self.options.items()]
        return ", ".join([str(self.grid or self.nside), f"lmax={self.lmax}", f"mmax={self.mmax}", *options])

    def _load_from_state_dict(self, state: Any, prefix: str, metadata: dict[str, Any], *rest: Any) -> None:
        """Assigning is how a model leaves the meta device, but no state has a value for this buffer."""
        if metadata.get("assign_to_params_buffers") and self._place.is_meta:
            self._place = torch.zeros_like(self._place, device="cpu")
        super()._load_from_state_dict(state, prefix, metadata, *rest)

    def _rounded(self, result: torch.Tensor) -> torch.Tensor:
        """In a model that was cast to a narrow type, such as bfloat16, the next layer needs that."""
        is_narrow = self._place.is_floating_point() and self._place.dtype.itemsize < 4
        return result.to(self._place.dtype) if is_narrow and result.dtype == torch.float32 else result


class _Analysis(_Transform):
    def __init__(
        self,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        iterations: int = 0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(nside, lmax, mmax, **options)
        self.iterations = integer("iterations", iterations)
        self._check()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """0.2.0 refused no analysis for being inexact, and a model that it saved keeps its results."""
        super().__setstate__(state)
        try:
            self._check()
        except ValueError:
            self.options = self.options | {"unchecked_analysis": True}

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, iterations={self.iterations}"

    def _check(self) -> None:
        spec = TORCH.describe(self.grid or self.nside, self.lmax, self.mmax, F32, self.options | self._FIXED)
        check_analysis(spec, self.iterations)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        pixels, options = self.grid or self.nside, self.options | self._FIXED
        alm = TORCH.forward(maps, pixels, self.lmax, self.mmax, iterations=self.iterations, **options)
        return self._rounded(alm)


class _Synthesis(_Transform):
    def forward(self, alm: torch.Tensor) -> torch.Tensor:
        options = self.options | self._FIXED
        return self._rounded(TORCH.inverse(alm, self.grid or self.nside, self.lmax, self.mmax, **options))


class SHT(_Analysis):
    """Maps to coefficients, with the arguments of healfft.torch.forward."""


class InverseSHT(_Synthesis):
    """Coefficients to maps, with the arguments of healfft.torch.inverse."""


_WINDS: Options = {"transform": "sht", "field": "wind", "spin": 1}


class VectorSHT(_Analysis):
    """Winds (u, v), eastward and northward, to the coefficients of (divergence, vorticity)."""

    _FIXED = _WINDS


class InverseVectorSHT(_Synthesis):
    """The coefficients of (divergence, vorticity) to winds (u, v), eastward and northward."""

    _FIXED = _WINDS
