"""Spectra, filters and the labels of coefficients, in PyTorch's own operations. Precision follows the first input."""

from typing import Any, Unpack

import torch

from .._autodiff import spectra as _spectra
from .._autodiff.layout import AlmLabels, ArrayOps, Layout, coefficients_spec
from .._constants import F32
from .._core.spec import Options, Spec
from ._inputs import dense, precision_for
from ._shards import on_local_shards


def layout_on(device: Any, spec: Spec) -> Layout:
    ops = ArrayOps(
        torch,
        lambda count: torch.arange(count, device=device),
        lambda values, counts, total: values.repeat_interleave(counts, output_size=total),
        # The gradient of index_select along a last axis is slow on the CPU, and that of x[..., at] sorts on a GPU.
        lambda x, at: x.gather(-1, at.expand(*x.shape[:-1], -1)),
        torch.complex,
    )
    return Layout(spec, ops)


def dtype_of(precision: int, *, is_complex: bool) -> torch.dtype:
    if precision == F32:
        return torch.complex64 if is_complex else torch.float32
    return torch.complex128 if is_complex else torch.float64


def coefficients(layout: Layout, name: str, x: torch.Tensor, precision: int) -> tuple[torch.Tensor, tuple[int, ...]]:
    """Checked, and in the layout's type; and their batch."""
    batch = _spectra.check_alm(layout, name, tuple(x.shape), x.is_complex())
    return x.to(dtype_of(precision, is_complex=layout.name != "real_packed")), batch


def alm2cl(
    alm: torch.Tensor,
    /,
    lmax: int,
    mmax: int | None = None,
    *,
    other: torch.Tensor | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Spectra of `alm`, or cross spectra with `other`: (TT), (EE, BB, EB) or (TT, EE, BB, TE, EB, TB)."""
    alm = dense("alm", alm)
    layout, precision = layout_on(alm.device, coefficients_spec(lmax, mmax, options)), precision_for(alm)
    alm, batch = coefficients(layout, "alm", alm, precision)
    operands = [(alm, batch)]
    if other is not None:
        operands.append(coefficients(layout, "other", dense("other", other).to(alm.device), precision))
        _spectra.check_broadcast("other", operands[1][1], batch)
    return on_local_shards(lambda *tensors: _spectra.alm2cl(layout, *tensors), operands)


def almxfl(
    alm: torch.Tensor, fl: torch.Tensor, /, lmax: int, mmax: int | None = None, **options: Unpack[Options]
) -> torch.Tensor:
    """`alm` times a real or complex function of l, whose leading axes broadcast with the batch and the components."""
    alm, fl = dense("alm", alm), dense("fl", fl)
    layout, precision = layout_on(alm.device, coefficients_spec(lmax, mmax, options)), precision_for(alm)
    alm, batch = coefficients(layout, "alm", alm, precision)
    _spectra.check_filter(layout, tuple(fl.shape), tuple(alm.shape))
    fl = fl.to(alm.device, dtype_of(precision, is_complex=fl.is_complex()))
    item_axes = 2 if _spectra.component_count(layout.spec) > 1 else 1  # of fl; an item's components stay together
    operands = [(alm, batch), (fl, tuple(fl.shape[:-item_axes]))]
    return on_local_shards(lambda x, f: _spectra.almxfl(layout, x, f, is_complex_filter=f.is_complex()), operands)


def alm_labels(
    lmax: int, mmax: int | None = None, *, device: torch.device | str | None = None, **options: Unpack[Options]
) -> AlmLabels:
    """The l, m and multiplicity of each stored number of one component."""
    return layout_on(device, coefficients_spec(lmax, mmax, options)).labels()
