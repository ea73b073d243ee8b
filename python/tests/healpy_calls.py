"""Draws a call of each function. None of them makes healpy abort, or read or write out of bounds."""

import numpy as np
from healpy import UNSEEN
from healpy_forms import array, choose, flag, literal, number, sequence, size

NSIDE = 4
TRANSFORMS = "alm2map alm2map_der1 alm2map_spin anafast map2alm map2alm_lsq map2alm_spin smoothing synfast"
HARMONIC_FUNCTIONS = f"{TRANSFORMS} alm2cl almxfl gauss_beam pixwin resize_alm rotate_alm smoothalm synalm".split()


def integers(rng, shape, is_complex=False):
    return rng.integers(-9, 10, shape) + (1j * rng.integers(-9, 10, shape) if is_complex else 0.0)


def maps(rng, axes):
    return array(rng, integers(rng, (*axes, 12 * NSIDE**2)), UNSEEN)


def coefficients(rng, lmax, mmax, axes=()):
    return integers(rng, (*axes, (mmax + 1) * (2 * lmax + 2 - mmax) // 2), True)


def limits(rng):
    lmax = choose(rng, (3, 4, 7))
    return lmax, choose(rng, (lmax, lmax, 2))


def fields(rng):
    """The leading axes, and pol."""
    axes, pol = choose(rng, [((), True), ((), False), ((1,), False), ((3,), True), ((3,), True), ((2,), False)])
    return axes, {"pol": flag(rng, pol)}


def given_mmax(rng, lmax, mmax, others):
    """`others` are further ways to say mmax = lmax."""
    other = choose(rng, [None, *others])
    if mmax < lmax or rng.random() < 0.3:
        return size(rng, mmax)
    form = number(rng, other)._replace(plain=lmax)
    return form._replace(row="Negative limits") if other == -1 else form


def window(rng):
    return array(rng, integers(rng, choose(rng, (0, 1, 4, 20)), rng.random() < 0.3))


def beam(rng, windows=False):
    call = {"fwhm": number(rng, choose(rng, (0, 0.25, 0.5, -0.25, 1)))}
    if rng.random() < 0.3:
        call["sigma"] = number(rng, choose(rng, (None, 0, 0.125)))
    if windows and rng.random() < 0.4:
        call["beam_window"] = window(rng)
    return call


def analysis(rng):
    lmax, mmax = limits(rng)
    return {
        "lmax": size(rng, choose(rng, (lmax, lmax, lmax, None, 14))),
        "mmax": size(rng, choose(rng, (mmax, mmax, None, None, None, 0, 20))),
        "iter": size(rng, choose(rng, (0, 1, 3, -1))),
        "use_weights": flag(rng, rng.random() < 0.1),
        "use_pixel_weights": flag(rng, False),
    }


def galactic_cut(rng):
    return {"gal_cut": number(rng, choose(rng, (0, None, -5, 20, 30, 12.5, 100)))}


def map2alm(rng):
    axes, call = fields(rng)
    return {"maps": maps(rng, axes), **call, **analysis(rng), **galactic_cut(rng)}


def anafast(rng):
    axes, call = fields(rng)
    call |= {"map1": maps(rng, axes), "map2": maps(rng, axes) if rng.random() < 0.4 else literal(None)}
    call |= {"nspec": size(rng, choose(rng, (None, None, 0, 2, -1, 50))), "alm": flag(rng, rng.random() < 0.3)}
    call |= analysis(rng) | galactic_cut(rng)
    return call


def smoothing(rng):
    axes, call = fields(rng)
    call |= {"map_in": maps(rng, axes), **analysis(rng), **beam(rng, True)}
    # With these, healpy misplaces UNSEEN, and forgets mmax.
    call["nest"] = flag(rng, rng.random() < 0.3 and not call["map_in"].row)
    if call["lmax"].plain is None or (axes and not call["pol"].plain):
        call["mmax"] = literal(None)
    if axes == (1,):
        call["map_in"] = maps(rng, ())
    return call


def map2alm_spin(rng):
    lmax, mmax = limits(rng)
    call = {"maps": maps(rng, (2,)), "spin": size(rng, choose(rng, range(4)))}
    return call | {"lmax": size(rng, choose(rng, (lmax, None))), "mmax": size(rng, choose(rng, (mmax, None, 20)))}


def map2alm_lsq(rng):
    axes, call = fields(rng)
    lmax = choose(rng, (3, 5))
    values = integers(rng, (*axes, 12 * NSIDE**2))
    # healpy's residual counts UNSEEN as data.
    while (given := array(rng, values)).row:
        pass
    if any(narrow in given.label for narrow in ("single", "half", "JAX", "bfloat16")):
        given = given._replace(row="Precision")
    call |= {"maps": given, "lmax": size(rng, lmax), "mmax": given_mmax(rng, lmax, lmax, (-1, 20))}
    return call | {"tol": number(rng, 2.0**-50), "maxiter": size(rng, choose(rng, (40, None)))}


def sets(rng, lmax, mmax, axes, may_differ):
    if axes and may_differ and mmax == lmax and rng.random() < 0.4:
        return sequence(rng, [coefficients(rng, l, l) for l in (lmax, lmax - 1, lmax + 2)]), True
    return array(rng, coefficients(rng, lmax, mmax, axes)), False


def alm2map(rng):
    (axes, call), (lmax, mmax) = fields(rng), limits(rng)
    call["alms"], differ = sets(rng, lmax, mmax, axes, not call["pol"].plain)
    call |= {"nside": number(rng, choose(rng, (1, 3, 4))), "pixwin": flag(rng, False)}
    call["inplace"] = flag(rng, rng.random() < 0.5)
    if not differ:
        call["lmax"] = size(rng, lmax if mmax < lmax else choose(rng, (lmax, None, -1, lmax + 1)))
        call["mmax"] = given_mmax(rng, lmax, mmax, (-1, 20))
    # healpy's beam goes by the size alone, and fails on sets that differ unless it can write to them.
    return call | (beam(rng) if mmax == lmax and not differ else {})


def alm2map_spin(rng):
    lmax, mmax = limits(rng)
    call = {"alms": array(rng, coefficients(rng, lmax, mmax, (2,))), "spin": size(rng, choose(rng, range(4)))}
    if call["spin"].plain == 0 and "big-endian" in call["alms"].label:
        call["alms"] = call["alms"]._replace(row="Big-endian coefficients also work at spin 0")
    return call | {"nside": number(rng, 2), "lmax": size(rng, lmax), "mmax": given_mmax(rng, lmax, mmax, ())}


def alm2map_der1(rng):
    lmax, mmax = limits(rng)
    call = {"alm": array(rng, coefficients(rng, lmax, mmax)), "nside": number(rng, 2)}
    call["lmax"] = size(rng, lmax if mmax < lmax else choose(rng, (lmax, None, -1)))
    return call | {"mmax": given_mmax(rng, lmax, mmax, (-1, 20))}


def alm2cl(rng):
    (axes, _), (lmax, mmax) = fields(rng), limits(rng)
    call = {name: array(rng, coefficients(rng, lmax, mmax, axes)) for name in ("alms1", "alms2")[: rng.integers(1, 3)]}
    call |= {"lmax": size(rng, choose(rng, (lmax, None))), "mmax": given_mmax(rng, lmax, mmax, (lmax + 1,))}
    call["lmax_out"] = size(rng, choose(rng, (None, None, 0, 2, 20, -1, -2)))
    return call | {"nspec": size(rng, choose(rng, (None, None, 0, 2, -1, 50)))}


def almxfl(rng):
    lmax, mmax = limits(rng)
    call = {"alm": array(rng, coefficients(rng, lmax, mmax)), "fl": window(rng)}
    return call | {"mmax": given_mmax(rng, lmax, mmax, (-1, lmax + 1)), "inplace": flag(rng, rng.random() < 0.6)}


def smoothalm(rng):
    (axes, call), (lmax, mmax) = fields(rng), limits(rng)
    call["alms"], differ = sets(rng, lmax, mmax, axes, True)
    call["mmax"] = literal(None) if differ else given_mmax(rng, lmax, mmax, (-1, lmax + 1))
    return call | beam(rng, True) | {"inplace": flag(rng, differ or rng.random() < 0.6)}


def resize_alm(rng):
    (axes, _), (lmax, mmax), (lmax_out, mmax_out) = fields(rng), limits(rng), limits(rng)
    call = {"alm": array(rng, coefficients(rng, lmax, mmax, axes)), "lmax": size(rng, lmax), "mmax": size(rng, mmax)}
    if "objects" in call["alm"].label:
        call["alm"] = call["alm"]._replace(row="Any other type becomes double")
    return call | {"lmax_out": size(rng, lmax_out), "mmax_out": size(rng, mmax_out)}


def gauss_beam(rng):
    call = {"fwhm": number(rng, choose(rng, (0, 0.25, -0.5, 1))), "pol": flag(rng, rng.random() < 0.5)}
    return call | {"lmax": number(rng, choose(rng, (0, 1, 8, 8.5, 30, -1, -4)))}


def spectra(rng, counts):
    """Positive definite, whatever is masked or missing, since the cross spectra are zero."""
    count, new = choose(rng, counts), rng.random() < 0.5
    call = {"new": flag(rng, new), "lmax": size(rng, choose(rng, (None, None, None, -1, 5, 15)))}
    call["mmax"] = size(rng, choose(rng, (None, None, -1, 20)))  # Below lmax, it corrupts healpy's heap.
    if count == 0:
        return call | {"cls": array(rng, rng.integers(1, 9, choose(rng, (3, 9, 16))) + 0.0)}
    autos = range({1: 1, 3: 2}.get(count, 3)) if new else {1: [0], 3: [0, 2], 4: [0, 2, 3], 6: [0, 3, 5]}[count]
    rows = [rng.integers(1, 9, 16) * float(index in autos) for index in range(count)]
    if rng.random() < 0.3:
        return call | {"cls": array(rng, np.array(rows))}
    sizes = [choose(rng, (3, 9, 16) if index == count - 1 else (None, 0, 3, 9, 16)) for index in range(count)]
    return call | {"cls": sequence(rng, [None if n is None else row[:n] for row, n in zip(rows, sizes, strict=True)])}


def synalm(rng):
    return spectra(rng, (0, 0, 1, 3, 4, 6))


def synfast(rng):
    pol = rng.random() < 0.5
    call = spectra(rng, (0, 4, 6) if pol else (0, 1, 3, 4, 6)) | beam(rng)
    return call | {"nside": number(rng, NSIDE), "pol": flag(rng, pol), "alm": flag(rng, rng.random() < 0.7)}
