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
        """Returns the :class:`~healfft.AlmLabels` of one component of its coefficients, on the module's device."""
        spec = TORCH.coefficients_spec(self.lmax, self.mmax, self.options | self._FIXED)
        return layout_on(self._place.device, spec).labels()

    def extra_repr(self) -> str:
        """:meta private:"""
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
        """:meta private:"""
        return f"{super().extra_repr()}, iterations={self.iterations}"

    def _check(self) -> None:
        spec = TORCH.describe(self.grid or self.nside, self.lmax, self.mmax, F32, self.options | self._FIXED)
        check_analysis(spec, self.iterations)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """Runs the analysis.

        Args:
            maps: Maps, in the shape that :func:`healfft.torch.forward` takes. Leading axes are a batch.

        Returns:
            Their coefficients, on the same device.
        """
        pixels, options = self.grid or self.nside, self.options | self._FIXED
        alm = TORCH.forward(maps, pixels, self.lmax, self.mmax, iterations=self.iterations, **options)
        return self._rounded(alm)


class _Synthesis(_Transform):
    def forward(self, alm: torch.Tensor) -> torch.Tensor:
        """Runs the synthesis.

        Args:
            alm: Coefficients, in the shape that :func:`healfft.torch.inverse` takes. Leading axes are a batch.

        Returns:
            Their maps, on the same device.
        """
        options = self.options | self._FIXED
        return self._rounded(TORCH.inverse(alm, self.grid or self.nside, self.lmax, self.mmax, **options))


class SHT(_Analysis):
    """A layer that computes coefficients from maps, as :func:`healfft.torch.forward` does.

    It holds no tables, and adds nothing to a `state_dict`. Each call runs on its input's device and in its precision.
    So a model works after any `.to()`, `to_empty()`, `copy.deepcopy` or `torch.save`.

    After a cast to `bfloat16` or `float16`, the layer still computes in single precision. It rounds a real result to
    that type for the next layer. Complex coefficients stay `complex64`.

    Its attributes `nside`, `grid`, `lmax` and `mmax` are as on a :class:`~healfft.Plan`.

    Args:
        nside, lmax, mmax: As for :class:`~healfft.Plan`. `nside` may be a :class:`~healfft.Grid`.
        iterations: The number of refinements, as for `forward`.
        **options: Any of :class:`~healfft.Options`. `transform` can only be `"sht"`.

    Raises:
        ValueError: At once, for an analysis that `forward` would refuse. A layer that healfft 0.2.0 saved is not
            refused: it gains `unchecked_analysis=True` where it needs that.

    Example:
        >>> import torch, healfft.torch
        >>> analysis = healfft.torch.SHT(healfft.Grid.gauss_legendre(4, 8), 3, alm_layout="dense")
        >>> alm = analysis(torch.ones(5, 4, 8))
        >>> tuple(alm.shape), round(float(alm[0, 0, 0].real), 3)
        ((5, 4, 4), 3.545)
    """


class InverseSHT(_Synthesis):
    """A layer that computes maps from coefficients, as :func:`healfft.torch.inverse` does.

    It treats devices, casts and saving as :class:`~healfft.torch.SHT` does, and has the same attributes.

    Args:
        nside, lmax, mmax, **options: As for `SHT`. A synthesis is exact on any grid.

    Example:
        >>> import torch, healfft.torch
        >>> monopole = torch.tensor([(4 * np.pi) ** 0.5, 0, 0j])
        >>> torch.allclose(healfft.torch.InverseSHT(2, 1)(monopole), torch.ones(48))
        True
    """


_WINDS: Options = {"transform": "sht", "field": "wind", "spin": 1}


class VectorSHT(_Analysis):
    """A layer that computes the coefficients of divergence and vorticity from winds.

    The input has the eastward and northward winds (u, v) on its axis of components. The result has divergence and
    vorticity there. It is :class:`~healfft.torch.SHT` with `field="wind"`, and :doc:`/winds` has the formulas.

    Args:
        nside, lmax, mmax, iterations: As for `SHT`.
        **options: As for `SHT`, but the layer sets `field` and `spin` itself. `radius` is that of the sphere.

    Example:
        The wind `u = sin(theta)` has the vorticity `2 cos(theta)`.

        >>> import torch, healfft.torch
        >>> grid = healfft.Grid.gauss_legendre(4, 8)
        >>> u = torch.tensor(np.sin(grid.theta))[:, None].expand(4, 8)
        >>> divergence, vorticity = healfft.torch.VectorSHT(grid, 3)(torch.stack([u, 0 * u]))
        >>> np.allclose(healfft.torch.inverse(vorticity, grid, 3)[:, 0], 2 * np.cos(grid.theta))
        True
    """

    _FIXED = _WINDS


class InverseVectorSHT(_Synthesis):
    """A layer that computes winds (u, v) from the coefficients of divergence and vorticity.

    It undoes :class:`~healfft.torch.VectorSHT`, and is :class:`~healfft.torch.InverseSHT` with `field="wind"`.

    Args:
        nside, lmax, mmax, **options: As for `VectorSHT`.
    """

    _FIXED = _WINDS
