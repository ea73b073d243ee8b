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
    """Computes the spectra of all pairs among N fields.

    Each field has one component of coefficients, so give T, E and B as three scalar fields. :doc:`/limits` has the
    largest N.

    Args:
        alm: Coefficients of shape `(..., N, *component)`, where `component` is the shape of one field's coefficients.
        lmax, mmax: The limits of the coefficients. `mmax` defaults to `lmax`.
        other: A second set of N fields, without batch axes, which the batch shares. By default each item of `alm` is
            paired with itself.
        **options: Those of :class:`~healfft.Options` that describe coefficients, such as `field`, `alm_layout` and
            `orders`.

    Returns:
        `float64` of shape `(..., N, N, lmax + 1)`. Element `[..., i, j, l]` pairs field i of `alm` with field j of
        `other`.

    Example:
        >>> alm = np.outer([1, 2], np.ones(6))  # Two fields up to lmax = 2.
        >>> healfft.cross_spectra(alm, 2)[..., 2]
        array([[1., 2.],
               [2., 4.]])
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
    """Draws N correlated Gaussian fields from their spectra.

    Each field has one component of coefficients. So give T, E and B as three scalar fields, with the spectra of E and B
    zero below l = 2. As in :meth:`healfft.Plan.synalm`, the random numbers depend on `seed` and the item's number, and
    not on the limits, the layout or the device. :doc:`/limits` has the largest N.

    Args:
        covariance: Real spectra of shape `(..., N, N, degrees)`. The matrix of each l must be symmetric and positive
            semi-definite, and may be singular. Its correlations may miss that by 1e-10, or by `2.4e-7 * N` in single
            precision. With batch axes, each covariance gets one draw.
        lmax: The highest degree. The default is the highest that `covariance` has.
        mmax: The highest order. The default is `lmax`.
        seed: An integer from 0 to `2**64 - 1`.
        count: The number of draws from one covariance, which becomes the batch axis of the result.
        first_item: The number of the first draw. Use it to run a long simulation in chunks. All numbers must be below
            `2**31`.
        check: `True` waits for the stream and refuses a bad covariance. With `False`, a bad degree is NaN in every
            field.
        **options: Those of :class:`~healfft.Options` that describe coefficients, such as `field`, `alm_layout` and
            `orders`.

    Returns:
        Coefficients of shape `(..., N, *component)`, in the precision of `covariance`. Here `component` is the shape of
        one field's coefficients.

    Raises:
        ValueError: The covariance is not finite, symmetric and positive semi-definite. The message has the lowest such
            l.

    Example:
        With this singular covariance, the second field is twice the first.

        >>> covariance = np.multiply.outer([[1, 2], [2, 4]], np.ones(9))
        >>> first, second = healfft.draw_fields(covariance, seed=42)
        >>> np.allclose(second, 2 * first, atol=1e-4)
        True
    """
    if hasattr(covariance, "dtype") and is_complex(covariance):
        raise TypeError("covariance is complex, but spectra are real")
    spec = _spec_for(covariance, covariance_sizes(shape_of(covariance), lmax)[1], mmax, options)
    seed = integer("seed", seed, 0, 2**64 - 1)
    return draw(*cached_session(spec, covariance), covariance, seed, count, first_item, check)
