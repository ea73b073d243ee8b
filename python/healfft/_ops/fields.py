"""Any number of correlated fields: Gaussian draws from their covariance, and all their spectra."""

import math
from typing import Any, Unpack

import numpy as np

from .. import _native
from .._arrays.arguments import integer
from .._arrays.item import DOUBLE, Item, Shape, require_degrees
from .._arrays.session import Session
from .._arrays.spaces import Array, is_complex, shape_of
from .._constants import ARRAY_COEFFICIENTS, MAX_CORRELATED_FIELDS
from .._core.cache import cached_session
from .._core.plan import Plan
from .._core.shapes import item_of
from .._core.spec import Options, Spec, describe_quickly, fixed_as, name_of, precision_for

NO_COVARIANCE = "covariance is not finite, symmetric and positive semi-definite at l = {}"

# The next four are plain Python, so that torch.compile can trace them.


def require_one_component(spec: Spec) -> None:
    if spec.spin and name_of(spec, "field") in ("real", "tqu", "wind"):
        raise ValueError("each field has one component of coefficients, so give T, E and B as scalar fields")


def count_fields(name: str, shape: Shape, component: Shape) -> int:
    """In an array of coefficients."""
    axis = len(shape) - len(component) - 1
    if axis < 0 or shape[axis + 1 :] != component:
        raise ValueError(f"{name} has shape {shape}, but must be (..., fields, {', '.join(map(str, component))})")
    return integer("the number of fields", shape[axis], 1, MAX_CORRELATED_FIELDS)


def covariance_sizes(shape: Shape, lmax: int | None) -> tuple[int, int]:
    """The number of fields, and lmax."""
    if len(shape) < 3 or shape[-3] != shape[-2] or shape[-1] == 0:
        raise ValueError(f"covariance has shape {shape}, but must be (..., fields, fields, lmax + 1)")
    lmax = integer("lmax", shape[-1] - 1 if lmax is None else lmax)
    require_degrees("covariance", shape, lmax)
    return integer("the number of fields", shape[-2], 1, MAX_CORRELATED_FIELDS), lmax


def draws_of(covariance: Shape, count: int | None, first_item: int) -> tuple[Shape, int]:
    """The batch of a draw, and the number of its first item."""
    if count is not None and covariance[:-3]:
        raise ValueError(f"count = {count} needs one covariance, but there is a batch of {covariance[:-3]}")
    batch = covariance[:-3] if count is None else (integer("count", count),)
    return batch, integer("first_item", first_item, 0, 2**31 - max(math.prod(batch), 1))


def matrices_of(spec: Spec, fields: int) -> Item:
    return Item((fields, fields, spec.lmax + 1), DOUBLE)


def _fields_of(spec: Spec, fields: int) -> Item:
    one = item_of(spec, ARRAY_COEFFICIENTS)
    return one._replace(shape=(fields, *one.shape))


def measure(plan: Plan, session: Session, fields: int, alm: Any, other: Any = None) -> Array:
    item = _fields_of(plan.spec, fields)
    alm = session.input("alm", alm, item)
    if other is not None and (other := session.take("other", other, item.dtype)).shape != item.shape:
        raise ValueError(f"other has shape {tuple(other.shape)}, but must be one set of fields, {item.shape}")
    spectra = session.output(None, matrices_of(plan.spec, fields))
    session.run(_native.cross_spectra, fields, alm, other, spectra)
    return spectra


def draw(
    plan: Plan, session: Session, covariance: Any, seed: int, count: int | None, first_item: int, check: bool
) -> Array:
    shape = shape_of(covariance)
    fields, _ = covariance_sizes(shape, plan.lmax)
    matrices, (batch, first_item) = matrices_of(plan.spec, fields), draws_of(shape, count, first_item)
    covariance = session.input("covariance", session.up_to_lmax("covariance", covariance, matrices), matrices)
    session.set_batch(batch)
    options = _native.SynalmOptions(spectra_per_item=int(len(shape) > 3), seed=seed, first_item=first_item)
    alm = session.output(None, _fields_of(plan.spec, fields))
    status = session.take("status", np.zeros(math.prod(shape[:-3])), np.dtype(np.int32)) if check else None
    session.set_workspace(None, lambda handle, call: _native.draw_fields_workspace_size(handle, fields, call, options))
    session.run(_native.draw_fields, fields, covariance, alm, options=options, status=session.address(status))
    if faults := [word - 1 for word in ([] if status is None else status.tolist()) if word]:
        raise ValueError(NO_COVARIANCE.format(min(faults)))
    return alm


def _spec_for(first: Any, lmax: int, mmax: int | None, options: Options) -> Spec:
    spec = describe_quickly(None, lmax, mmax, precision_for(first), fixed_as("none", options))
    require_one_component(spec)
    return spec


def cross_spectra(
    alm: Array, /, lmax: int, mmax: int | None = None, *, other: Array = None, **options: Unpack[Options]
) -> Array:
    """The spectra of all pairs of fields: (..., N, coefficients) to (..., N, N, lmax + 1) doubles.

    Element [i, j] pairs field i of `alm` with field j of `other`, which is one set of N fields, or else of `alm`.
    """
    spec = _spec_for(alm, lmax, mmax, options)
    fields = count_fields("alm", shape_of(alm), item_of(spec, ARRAY_COEFFICIENTS).shape)
    return measure(*cached_session(spec, alm), fields, alm, other)


def draw_fields(
    covariance: Array,
    /,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    seed: int,
    count: int | None = None,
    first_item: int = 0,
    check: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Gaussian fields, (..., N, coefficients), from their spectra, (..., N, N, lmax + 1), which may be singular.

    It makes one draw for each covariance, or `count` draws of one. With `check`, it waits for the stream and refuses a
    covariance that is none at some l; without, that degree is NaN.
    """
    if hasattr(covariance, "dtype") and is_complex(covariance):
        raise TypeError("covariance is complex, but spectra are real")
    spec = _spec_for(covariance, covariance_sizes(shape_of(covariance), lmax)[1], mmax, options)
    seed = integer("seed", seed, 0, 2**64 - 1)
    return draw(*cached_session(spec, covariance), covariance, seed, count, first_item, check)
