"""Which a_lm a call has, and where: lmax, mmax, mval, mstart, lstride, spin and mode."""

import functools
from typing import Any, NamedTuple

import numpy as np

from .._adapters.calls import Call
from .._constants import MAX_LMAX
from .._core.shapes import gradient_factors
from ._arguments import ArgumentError, Integers, integer_bytes, integers, one_of, optional_size, size, stride
from ._arrays import Form
from ._layout import Layout, single_run

_ALM_ARGUMENTS = "mstart and lstride"


class Orders(NamedTuple):
    mmax: int
    listed: tuple[int, ...] | None  # ascending, unless they are all from 0 to mmax
    alm_layout: Layout
    leg_layout: Layout
    zero_order: tuple[Layout, Layout] | None  # the same two for m = 0 alone


def checked_mmax(name: str, mmax: int | None, lmax: int) -> int:
    if mmax is not None and mmax > lmax:
        raise ArgumentError(f"{name} = {mmax} is above lmax = {lmax}")
    return lmax if mmax is None else mmax


def _mmax(lmax: int, mmax: int | None, mstart: Integers | None) -> int:
    if mstart is not None:
        if len(mstart) == 0 or mmax not in (None, len(mstart) - 1):
            raise ArgumentError(f"mstart has {len(mstart)} values, but needs one for each m up to mmax = {mmax}")
        mmax = len(mstart) - 1
    return checked_mmax("mmax", mmax, lmax)


def _check_mval(lmax: int, mval: Integers, mstart: Integers) -> None:
    if len(mval) != len(mstart):
        raise ArgumentError(f"mval has {len(mval)} values, but mstart has {len(mstart)}")
    if len(mval) == 0:
        raise NotImplementedError("mval is empty")
    if mval.min() < 0 or mval.max() > lmax:
        raise ArgumentError(f"mval runs from {mval.min()} to {mval.max()}, but must stay within 0 and lmax = {lmax}")
    if len(np.unique(mval)) < len(mval):
        raise ArgumentError("mval lists an order twice")


@functools.lru_cache(maxsize=16)
def _orders(lmax: int, mmax: int | None, lstride: int, mval: bytes | None, mstart: bytes | None) -> Orders:
    starts = None if mstart is None else integers(mstart)
    orders = np.arange(_mmax(lmax, mmax, starts) + 1) if mval is None else integers(mval)
    if starts is None:
        starts = orders * (2 * lmax + 1 - orders) // 2
    _check_mval(lmax, orders, starts)
    columns = np.argsort(orders)
    orders, starts = orders[columns], starts[columns]
    alm_layout = Layout(_ALM_ARGUMENTS, starts + orders * lstride, lmax + 1 - orders, lstride)
    zero_order = None
    if orders[0] == 0:
        zero_order = single_run(_ALM_ARGUMENTS, starts[0], lmax + 1, lstride), single_run("mval", columns[0], 1)
    listed = None if orders[-1] == len(orders) - 1 else tuple(orders.tolist())
    return Orders(int(orders[-1]), listed, alm_layout, Layout("mval", columns, np.ones_like(columns), 1), zero_order)


class Coefficients:
    def __init__(self, call: Call) -> None:
        mmax, mval, mstart = map(call.get, ("mmax", "mval", "mstart"))
        if "mval" in call and (mval is None) != (mstart is None):
            raise ArgumentError("mval and mstart go together: pass both or neither")
        self.lmax, spin = size("lmax", call["lmax"]), size("spin", call["spin"])
        mode = one_of("mode", call.get("mode", "STANDARD"), ("STANDARD", "GRAD_ONLY", "DERIV1"))
        if mode != "STANDARD" and spin == 0:
            raise ArgumentError(f"mode = {mode!r} needs a spin above 0")
        spin = 1 if mode == "DERIV1" else spin
        if self.lmax < spin:
            raise ArgumentError(f"lmax = {self.lmax} is below spin = {spin}")
        if self.lmax > MAX_LMAX:  # before any list of that length is made
            raise NotImplementedError(f"lmax is above {MAX_LMAX}")
        self.orders = _orders(
            self.lmax,
            optional_size("mmax", mmax),
            stride("lstride", call["lstride"]),
            None if mval is None else integer_bytes("mval", mval),
            None if mstart is None else integer_bytes("mstart", mstart),
        )
        self.mmax = self.orders.mmax
        self.map_components = 2 if spin else 1
        self.form = Form("alm", complex, (self.map_components if mode == "STANDARD" else 1,), self.orders.alm_layout)
        field = "real" if mode == "STANDARD" else "gradient"
        self.for_plan: dict[str, Any] = {"lmax": self.lmax, "mmax": self.mmax, "spin": spin, "field": field}
        self.l_factors = gradient_factors(self.lmax) if mode == "DERIV1" else None
