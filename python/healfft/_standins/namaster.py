"""The functions of NaMaster's compiled module, pymaster.nmtlib, that compute coupling matrices and apodise.

Their parameters have the names that SWIG gave them, by which an array is called after its length. The releases keep
their matrices in C structs. NaMaster's own Toeplitz approximation makes one quickly, and its rows are then overwritten.
"""

import ctypes
import importlib
import inspect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._adapters.job import Job
from .._arrays.item import DOUBLE
from .._arrays.spaces import NUMPY
from .._constants import MAX_COUPLING_SPIN, Parity
from .._cuda.devices import device_name
from .._ops.bandpowers import ODD_MIXING, Doubles
from .._ops.coupling import CouplingForm, CouplingPlan, apodize
from .record import refuse_if

# For each spectrum of the masked fields and each of the true ones, the matrices between them and their signs.
Blocks = dict[tuple[int, int], list[tuple[float, CouplingForm]]]

_QUICKEST_TOEPLITZ = {"l_toeplitz": 3, "l_exact": 2, "dl_band": 1}
_LEAST_LMAX = 8  # that those can take
_FLIP, _SWAP = np.diag([1.0, -1.0]), np.array([[0.0, 1.0], [1.0, 0.0]])
# How the even and the odd terms of each part of an anisotropic mask mix E and B: its scalar, its E and its B.
_ANISOTROPIC: dict[Parity, list[Doubles]] = {"even": [np.eye(2), -_FLIP, -_SWAP], "odd": [ODD_MIXING, _SWAP, -_FLIP]}


def _original(name: str) -> Callable[..., Any]:
    return inspect.unwrap(getattr(importlib.import_module("pymaster.nmtlib"), name))  # type: ignore[no-any-return]


def _matrices(forms: Sequence[CouplingForm], spectra: Any, lmax: int, rows: Any = None, columns: Any = None) -> Doubles:
    """`rows` and `columns` are factors that all forms share."""
    spectra = NUMPY.take("the spectra of the masks", spectra, DOUBLE)
    refuse_if(spectra.ndim != 2 or not np.isfinite(spectra).all(), "the spectra of the masks are not rows of numbers")
    spins = [(form.spin1, form.spin2, form.spin1 + form.mask_spin1, form.spin2 + form.mask_spin2) for form in forms]
    refuse_if(np.abs(spins).max(initial=0) > MAX_COUPLING_SPIN, f"a spin is above {MAX_COUPLING_SPIN}")
    device = device_name(Job().device)
    plan = CouplingPlan(forms, lmax, spectra.shape[1] - 1, spectrum_count=len(spectra), device=device)
    rows, columns = (None if each is None else np.tile(each, (len(forms), 1)) for each in (rows, columns))
    return np.asarray(plan.compute(spectra, row_factors=rows, column_factors=columns))


def _rows_at(pointer: Any, count: int) -> Iterable[Doubles]:
    """The rows of a square matrix that SWIG holds as a double**."""
    rows: Any = (ctypes.POINTER(ctypes.c_double * count) * count).from_address(int(pointer))
    return (np.frombuffer(row.contents) for row in rows)


def _check_sizes(lmax: int, lmax_mask: int, l_toeplitz: int = -1) -> None:
    refuse_if(l_toeplitz > 0, "it asks for the Toeplitz approximation")
    refuse_if(lmax < _LEAST_LMAX, "the original is as quick")
    refuse_if(lmax_mask < lmax, "lmax_mask is below lmax")


def _form(spin1: int, spin2: int, parity: Parity, pure: int = 0, spectrum: int = 0) -> CouplingForm:
    """With `pure` purified fields."""
    refuse_if(pure and ({spin1, spin2} - {0, 2} or 2 * pure > spin1 + spin2), "it purifies beside a spin other than 2")
    return CouplingForm(max(spin1, spin2), min(spin1, spin2), parity, spectrum, pure1=pure > 0, pure2=pure > 1)


def _add_blocks(blocks: Blocks, first: int, spins: tuple[int, int], pure: Sequence[Sequence[int]]) -> None:
    """Those of two fields, from the spectrum `first` on. `pure` says of each whether its E and its B are purified."""
    components = list(itertools.product(*(range(2 if spin else 1) for spin in spins)))
    for index, (one, other) in enumerate(components):
        count = pure[0][one] + pure[1][other]
        blocks[first + index, first + index].append((1, _form(*spins, "even", count)))
        if all(spins):
            blocks[first + index, first + 3 - index].append((1 if one == other else -1, _form(*spins, "odd", count)))


def _workspace(blocks: Blocks, spectra: Any, sign: int, bins: Any, **call: Any) -> Any:
    """`call` has the other arguments of comp_coupling_matrix."""
    lmax = bins.ell_max
    forms = list(dict.fromkeys(form for terms in blocks.values() for _, form in terms))
    matrices = dict(
        zip(forms, _matrices(forms, spectra, lmax, None, sign * (2.0 * np.arange(lmax + 1) + 1)), strict=True)
    )
    # With one bin of one degree, NaMaster spends no time on binning its approximation.
    last, one = np.array([lmax], np.int32), np.ones(1)
    one_bin = _original("bins_create_py")(last - lmax, last, one, one, lmax)
    try:
        unpurified = dict.fromkeys(["pure_e_1", "pure_b_1", "pure_e_2", "pure_b_2"], 0)
        workspace = _original("comp_coupling_matrix")(**call, **unpurified, **_QUICKEST_TOEPLITZ, bin=one_bin)
    finally:
        _original("bins_free")(one_bin)
    count = workspace.ncls
    of_spectrum = [[(true, terms) for (own, true), terms in blocks.items() if own == each] for each in range(count)]
    for index, row in enumerate(_rows_at(workspace.coupling_matrix_unbinned, count * (lmax + 1))):
        l, measured = divmod(index, count)
        for true, terms in of_spectrum[measured]:
            row[true::count] = sum(factor * matrices[form][l] for factor, form in terms)
    _original("wsp_update_bins")(workspace, bins)
    return workspace


def comp_coupling_matrix(
    spin1: int,
    spin2: int,
    lmax: int,
    lmax_mask: int,
    pure_e_1: int,
    pure_b_1: int,
    pure_e_2: int,
    pure_b_2: int,
    nell4: Any,
    bin: Any,
    is_teb: int,
    l_toeplitz: int,
    l_exact: int,
    dl_band: int,
    **more: Any,
) -> Any:
    _check_sizes(lmax, lmax_mask, l_toeplitz)
    refuse_if(min(spin1, spin2) < 0 or bin.ell_max > lmax or bin.ell_max < _LEAST_LMAX, "the spins or bins are unusual")
    blocks: Blocks = defaultdict(list)
    first, second, none = (pure_e_1, pure_b_1), (pure_e_2, pure_b_2), (0, 0)
    refuse_if((any(first) and spin1 != 2) or (any(second) and spin2 != 2), "it purifies a spin other than 2")
    if is_teb:
        refuse_if(spin1 or not spin2, "is_teb needs spin 0 and another")
        _add_blocks(blocks, 0, (0, 0), (none, none))
        _add_blocks(blocks, 1, (0, spin2), (none, second))
        _add_blocks(blocks, 3, (spin2, spin2), (second, second))
    else:
        _add_blocks(blocks, 0, (spin1, spin2), (first, second))
    sizes = {"spin1": spin1, "spin2": spin2, "lmax": lmax, "lmax_mask": lmax_mask}
    return _workspace(blocks, [nell4], (-1) ** (spin1 + spin2), bin, **sizes, **more, nell4=nell4, is_teb=is_teb)


def comp_coupling_matrix_anisotropic(
    spin1: int, spin2: int, aniso1: int, aniso2: int, lmax: int, lmax_mask: int, bin: Any, **more: Any
) -> Any:
    _check_sizes(lmax, lmax_mask)
    spins, anisotropic = (spin1, spin2), (aniso1, aniso2)
    is_scalar_anisotropic = any(flag and not spin for spin, flag in zip(spins, anisotropic, strict=True))
    refuse_if(min(spins) < 0 or not any(spins) or is_scalar_anisotropic or bin.ell_max != lmax, "the call is unusual")
    spectra = [more.pop(f"nl{one}{other}") for one in "0eb" for other in "0eb"]
    # The releases pass these two to their C function in the wrong order, and a served call has to give their result.
    spectra[2], spectra[3] = spectra[3], spectra[2]
    blocks: Blocks = defaultdict(list)
    parities: list[Parity] = ["even", "odd"] if all(spins) else ["even"]
    for parity, parts in itertools.product(parities, np.ndindex(3 if aniso1 else 1, 3 if aniso2 else 1)):
        # The E and the B of a mask have twice the field's spin, and reverse it.
        own = [-spin if part else spin for spin, part in zip(spins, parts, strict=True)]
        form = CouplingForm(own[0], own[1], parity, 3 * parts[0] + parts[1], spin1 - own[0], spin2 - own[1])
        first, second = (
            _ANISOTROPIC[parity][part] * (-1) ** (spin * bool(part)) if spin else np.ones((1, 1))
            for spin, part in zip(spins, parts, strict=True)
        )
        for measured, true in np.argwhere(mixing := np.kron(first, second)):
            blocks[measured, true].append((mixing[measured, true], form))
    sizes = {"spin1": spin1, "spin2": spin2, "lmax": lmax, "lmax_mask": lmax_mask}
    return _workspace(blocks, spectra, 1, bin, **sizes, **more, nell4=spectra[0], is_teb=0)


def covar_workspace_init_py(nlb1: Any, nlb2: Any, lmax: int, lmax_mask: int, l_toeplitz: int, **more: Any) -> Any:
    _check_sizes(lmax, lmax_mask, l_toeplitz)
    call = more | _QUICKEST_TOEPLITZ
    workspace = _original("covar_workspace_init_py")(nlb1=nlb1, nlb2=nlb2, lmax=lmax, lmax_mask=lmax_mask, **call)
    kinds = {
        "00": _form(0, 0, "even"),
        "02": _form(0, 2, "even"),
        "22p": _form(2, 2, "even"),
        "22m": _form(2, 2, "odd"),
    }
    wanted: dict[int, CouplingForm] = {}  # by address, since fields that NaMaster does not need repeat an earlier one
    for (kind, form), (spectrum, pairing) in itertools.product(kinds.items(), enumerate(["1122", "1221"])):
        if (pointer := getattr(workspace, f"xi{kind}_{pairing}")) is not None:
            wanted.setdefault(int(pointer), form._replace(spectrum=spectrum))
    try:
        matrices = _matrices(list(wanted.values()), [nlb1, nlb2], lmax)
    except BaseException:
        _original("covar_workspace_free")(workspace)
        raise
    for address, matrix in zip(wanted, matrices, strict=True):
        for row, values in zip(_rows_at(address, lmax + 1), matrix, strict=True):
            row[:] = values
    return workspace


def get_xis(
    lmax: int,
    lmax_mask: int,
    ncl1: Any,
    s1: int,
    s2: int,
    pure_any: int,
    do_teb: int,
    l_toeplitz: int,
    l_exact: int,
    dl_band: int,
    ldout: int,
) -> Doubles:
    """Of the development branch. Its spectra have been multiplied by (2 l + 1) / 4 pi."""
    _check_sizes(lmax, lmax_mask, l_toeplitz)
    refuse_if(min(s1, s2) < 0 or (do_teb and (s1 or not s2)), "the spins are unusual")
    kinds = [_form(0, 0, "even")] if do_teb or not (s1 or s2) else []
    if do_teb or bool(s1) != bool(s2):
        kinds += [_form(s1, s2, "even", pure) for pure in range(2 if pure_any else 1)]
    if do_teb or (s1 and s2):
        parities: tuple[Parity, Parity] = "even", "odd"
        kinds += [_form(s1 or s2, s2, parity, pure) for parity in parities for pure in range(3 if pure_any else 1)]
    forms = [form._replace(spectrum=index) for form in kinds for index in range(len(ncl1))]
    refuse_if(ldout != len(forms) * (lmax + 1) ** 2 or np.shape(ncl1)[1:] != (lmax_mask + 1,), "the sizes are unusual")
    return _matrices(forms, ncl1 / ((2 * np.arange(lmax_mask + 1) + 1) / (4 * np.pi)), lmax).ravel()


def comp_general_coupling_matrix(
    s1: int, s2: int, n1: int, n2: int, lmax: int, nell4: Any, dout: int, parity: int = 0
) -> Doubles:
    _check_sizes(lmax, len(nell4) - 1)
    parities: dict[int, list[Parity]] = {0: ["both"], 1: ["even"], -1: ["odd"], 2: ["even", "odd"]}
    forms = [CouplingForm(s1, s2, each, 0, n1 - s1, n2 - s2) for each in parities.get(parity, [])]
    # NaMaster leaves out the degrees below this.
    first = max(s1, s2, n1, n2) if hasattr(importlib.import_module("pymaster.nmtlib"), "get_xis") else max(s1, s2)
    refuse_if(first < 0 or len(nell4) != lmax + 1 or dout != len(forms) * (lmax + 1) ** 2, "the call is unusual")
    l = np.arange(lmax + 1.0)
    return _matrices(forms, [nell4], lmax, l >= first, (l >= first) * (2 * l + 1)).ravel()


def apomask(npix_1: Any, ldout: int, aposize: float, apotype: str) -> Doubles:
    refuse_if(apotype not in ("C1", "C2"), f"apotype is {apotype}")
    refuse_if(np.shape(npix_1) != (ldout,) or (ldout // 12).bit_count() != 1, "nside is not a power of two")
    # NaMaster lists the pixels within 1.2 times the radius, and fails if it has made room for fewer than two.
    refuse_if(not 0 < aposize < 75 or 4 * ldout * (1 - np.cos(np.radians(1.2 * aposize))) < 2, "aposize is extreme")
    Job()
    mask = NUMPY.take("the mask", npix_1, DOUBLE)
    return np.asarray(apodize(mask, np.radians(aposize), "c1" if apotype == "C1" else "c2"))
