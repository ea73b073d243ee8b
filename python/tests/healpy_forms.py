"""The forms in which a value can reach a function of healpy."""

import collections
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

import astropy.units as u
import healpy
import numpy as np
from astropy.nddata import CCDData, NDData
from astropy.table import Column, MaskedColumn
from astropy.utils.masked import Masked


class Form(NamedTuple):
    """`make` builds the argument anew for each call. `plain` means the same, in a form that healpy gets right."""

    label: str
    make: Callable[[], Any]
    plain: Any
    row: str | None = None  # words of a docstring, if healpy's result for this form is not ours


def literal(value, *plain, row=None):
    return Form(repr(value), lambda: value, plain[0] if plain else value, row)


def choose(rng, options):
    options = list(options)
    return options[rng.integers(len(options))]


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def single(array):
    return array.astype("c8" if array.dtype.kind == "c" else "f4")


def objects(rows):
    array = np.empty(len(rows), object)
    for index, row in enumerate(rows):
        array[index] = row
    return array


def on_jax_cpu(array):
    jax = importlib.import_module("jax")
    return jax.device_put(single(np.asarray(array)), jax.devices("cpu")[0])


def tensor(array):
    return importlib.import_module("torch").tensor(array)


def masked_tensor(array, mask):
    return importlib.import_module("torch.masked").masked_tensor(tensor(array), tensor(~mask))


# Of these, healpy overwrites those that hold complex128.
ARRAYS = {
    "ndarray": np.array,
    "list": np.ndarray.tolist,
    "tuple": lambda a: tuple(a.tolist()),
    "objects": lambda a: a.astype(object),
    "Quantity": lambda a: a * u.K,
    "scaled Quantity": lambda a: a * (u.uK / u.K),
    "Column": lambda a: Column(a, unit="K"),
    "unaligned": unaligned,
}
# healpy works on a copy of these.
COPIED_BY_HEALPY = {
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "single": single,
    "big-endian single": lambda a: single(a).astype(single(a).dtype.newbyteorder(">")),
    "single Quantity": lambda a: single(a) * u.K,
    "extended": lambda a: a.astype("G" if a.dtype.kind == "c" else "g"),
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[..., ::-1].copy()[..., ::-1],
    "Fortran": np.asfortranarray,
}
READ_ONLY = {"read-only": read_only}
REAL_ONLY = {"int16": lambda a: a.astype("i2"), "half": lambda a: a.astype("f2"), "complex": lambda a: a + 0j}
MASKED = {
    "numpy.ma": np.ma.masked_array,
    "hard mask": lambda a, mask: np.ma.masked_array(a, mask, hard_mask=True, fill_value=healpy.UNSEEN),
    "Masked": Masked,
    "Masked Quantity": lambda a, mask: Masked(a * u.K, mask),
    "MaskedColumn": lambda a, mask: MaskedColumn(a, mask=mask),
    "NDData": lambda a, mask: NDData(a, mask=mask),
    "CCDData": lambda a, mask: CCDData(a, mask=mask, unit="K"),
    "masked elements": lambda a, mask: (
        [np.ma.masked if hide is np.True_ else x for x, hide in zip(a, mask, strict=True)]
        if a.ndim == 1
        else [MASKED["masked elements"](*row) for row in zip(a, mask, strict=True)]
    ),
}
CONTAINERS = {"list": list, "tuple": tuple, "deque": collections.deque, "objects": objects}
NUMBERS = {
    "float": float,
    "float64": np.float64,
    "float32": np.float32,
    "0-d": np.array,
    "1-element": lambda x: np.array([x]),
    "big-endian 0-d": lambda x: np.array(x, ">f8"),
    "dimensionless": lambda x: x * u.one,
}
INTEGERS = {"int32": np.int32, "int64": np.int64, "uint16": np.uint16}

if importlib.util.find_spec("jax"):
    READ_ONLY["JAX"] = NUMBERS["JAX"] = on_jax_cpu
    REAL_ONLY["bfloat16"] = lambda a: on_jax_cpu(a).astype("bfloat16")
if importlib.util.find_spec("torch"):
    ARRAYS["torch"] = tensor
    NUMBERS["torch"] = lambda x: tensor(np.array(x))
    COPIED_BY_HEALPY["single torch"] = lambda a: tensor(single(a))
    REAL_MASKED = {**MASKED, "torch.masked": masked_tensor}  # It has no complex type.
else:
    REAL_MASKED = MASKED


def whole_array(rng, values, masked_as):
    """`values` must be small integers, so that every type holds them."""
    is_real = values.dtype.kind != "c"
    if rng.random() < 0.15 and values.size:
        kinds = REAL_MASKED if is_real else MASKED
        label, mask = choose(rng, kinds), rng.random(values.shape) < 0.2
        mask.flat[-1] = True
        plain = np.where(mask, masked_as, values)
        return Form(label, lambda: kinds[label](values.copy(), mask.copy()), plain, "Masked values")
    kinds = ARRAYS | COPIED_BY_HEALPY | READ_ONLY | (REAL_ONLY if is_real else {})
    label = "ndarray" if rng.random() < 0.2 else choose(rng, kinds)
    return Form(label, lambda: kinds[label](values.copy()), values)


def sequence(rng, rows, masked_as=0):
    """Each row in a form of its own."""
    forms = [literal(None) if row is None else whole_array(rng, row, masked_as) for row in rows]
    kind = choose(rng, CONTAINERS)
    return Form(
        f"{kind} of {[form.label for form in forms]}",
        lambda: CONTAINERS[kind]([form.make() for form in forms]),
        [form.plain for form in forms],
        next((form.row for form in forms if form.row), None),
    )


def array(rng, values, masked_as=0):
    is_rows = values.ndim == 2 and rng.random() < 0.5
    return sequence(rng, list(values), masked_as) if is_rows else whole_array(rng, values, masked_as)


def number(rng, value):
    """Often as it is, so that healpy accepts enough of the calls."""
    if value is None or rng.random() < 0.6:
        return literal(value)
    kinds = NUMBERS | (INTEGERS if isinstance(value, int) and value >= 0 else {})
    label = choose(rng, kinds)
    row = {"float32": "Precision", "JAX": "Precision", "dimensionless": "Units"}.get(label)
    return Form(f"{label} {value}", lambda: kinds[label](value), value, row)


def size(rng, value):
    """An integer, or a float that is cut to it."""
    return (
        literal(value + 0.8, value) if value is not None and value >= 0 and rng.random() < 0.1 else number(rng, value)
    )


def flag(rng, value):
    forms = (
        (True, 1, np.True_, np.array(True), np.array([1])) if value else (False, 0, np.False_, np.array(False), None)
    )
    return literal(value if rng.random() < 0.6 else choose(rng, forms), value)
