"""Random calls of ducc0.sht's transforms, in which every option varies independently."""

from typing import NamedTuple

import ducc0
import numpy as np
from support import assert_close, normal

IS_RECENT = "ringfactor" in ducc0.sht.synthesis.__doc__
GEOMETRIES = ["CC", "F1", "F2", "MW", "MWflip", "DH", "GL"]
# The names of the input and the output.
TRANSFORMS = {
    "synthesis": ("alm", "map"),
    "synthesis_deriv1": ("alm", "map"),
    "adjoint_synthesis": ("map", "alm"),
    "synthesis_2d": ("alm", "map"),
    "synthesis_2d_deriv1": ("alm", "map"),
    "adjoint_synthesis_2d": ("map", "alm"),
    "analysis_2d": ("map", "alm"),
    "adjoint_analysis_2d": ("alm", "map"),
    "synthesis_general": ("alm", "map"),
    "adjoint_synthesis_general": ("map", "alm"),
    "alm2leg": ("alm", "leg"),
    "alm2leg_deriv1": ("alm", "leg"),
    "leg2alm": ("leg", "alm"),
    "map2leg": ("map", "leg"),
    "leg2map": ("leg", "map"),
}
FUNCTIONS = [*TRANSFORMS, "get_gridweights", "pseudo_analysis", "pseudo_analysis_general", "rotate_alm"]


def unsigned(values):
    return np.asarray(values, np.int64).astype(np.uint64)


def strided(array):
    return np.asfortranarray(array.repeat(2, -1))[..., ::-2][..., ::-1]


def big_endian(array):
    return array.astype(array.dtype.newbyteorder(">"))


def unaligned(array):
    return np.frombuffer(bytearray(b"-" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


def healpix(nside):
    return dict(ducc0.healpix.Healpix_Base(nside, "RING").sht_info())


def fewest_rings(geometry, lmax):
    return {"CC": lmax + 2, "DH": 2 * lmax + 2, "F2": 2 * lmax + 1}.get(geometry, lmax + 1)


def alm_count(lmax):
    return (lmax + 1) * (lmax + 2) // 2


def random_points(rng, count):
    return np.c_[np.arccos(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count)]


def _place(rng, lengths, is_plain):
    """The starts of runs that do not overlap, their stride, and the length of the axis that holds them."""
    style = "packed" if is_plain else rng.choice(["packed", "shifted", "scattered", "interleaved"])
    if style == "interleaved":
        return np.arange(len(lengths)), len(lengths), len(lengths) * lengths.max()
    if style != "scattered":
        first = 3 if style == "shifted" else 0
        return first + lengths.cumsum() - lengths, 1, first + lengths.sum()
    stride, order = int(rng.choice([1, 1, 2, -1, -3])), rng.permutation(len(lengths))
    spans = (lengths - 1) * abs(stride) + 1
    ends = np.empty_like(lengths)
    ends[order] = (spans + rng.integers(3, size=len(lengths)))[order].cumsum()
    return (ends - spans if stride > 0 else ends - 1), stride, ends.max()


def _coefficients(rng, name, lmax):
    """Options, the orders, and the length of alm's last axis."""
    is_default, orders = rng.random() < 0.3, np.arange(rng.choice([lmax, rng.integers(lmax + 1)]) + 1)
    if "leg" in name:
        orders = np.arange(lmax + 1) if is_default else rng.permutation(lmax + 1)[: len(orders)]
    starts, stride, extent = _place(rng, lmax + 1 - orders, is_default)
    options = {} if is_default else {"mstart": unsigned(starts - orders * stride), "lstride": stride}
    if "leg" in name:
        options |= {} if is_default else {"mval": unsigned(orders)}
        options |= {} if is_default or IS_RECENT else {key: options[key].astype(int) for key in ("mval", "mstart")}
    elif len(orders) <= lmax and (is_default or rng.random() < 0.5):
        options["mmax"] = len(orders) - 1
    return options, orders, extent


def _rings(rng):
    """Options, and the length of map's last axis."""
    if rng.random() < 0.25:
        rings = healpix(int(rng.integers(1, 4)))
    else:
        count = rng.integers(1, 12)
        theta = rng.uniform(0, np.pi, count)
        special = [0, np.pi, np.pi / 2, theta[0], np.pi - theta[0]]
        theta[1:] = np.where(rng.random(count) < 0.4, rng.choice(special, count), theta)[1:]
        nphi = rng.integers(1, 40, count) if rng.random() < 0.7 else np.full(count, rng.integers(1, 40))
        rings = {"theta": theta, "nphi": unsigned(nphi), "phi0": rng.uniform(-7, 7, count) * rng.integers(2)}
    starts, stride, extent = _place(rng, rings["nphi"].astype(int), False)
    return rings | {"ringstart": unsigned(starts), "pixstride": stride}, extent


class Call(NamedTuple):
    name: str
    options: dict
    arrays: dict  # the input, and perhaps an output full of other numbers
    expected: np.ndarray

    def check(self, module, convert=np.copy, to_numpy=np.asarray):
        source, target = TRANSFORMS[self.name]
        arrays = {name: convert(array) for name, array in self.arrays.items()}
        result = getattr(module, self.name)(**self.options, **arrays)
        assert result is arrays.get(target, result)
        assert np.array_equal(to_numpy(arrays[source]), self.arrays[source])
        actual = to_numpy(result)
        assert actual.dtype.name == self.expected.dtype.name
        assert_close(actual, self.expected, 1e-12 if self.expected.real.itemsize == 8 else 2e-6)
        return result


def random_call(rng, name):
    lmax, (source, target) = int(rng.integers(4, 20)), TRANSFORMS[name]
    options, shapes, spin, mode = {"nthreads": int(rng.integers(3))}, {}, 1, "DERIV1"
    is_general = "general" in name
    is_listed = "_2d" not in name and not is_general
    batch = tuple(rng.integers(1, 4, rng.integers(2))) if is_listed and "leg" not in name else ()
    if "alm" in (source, target):
        if "deriv1" not in name:
            spin = options["spin"] = int(rng.choice([0, 0, 1, 2, 3]))
            mode = "STANDARD"
            if spin and "analysis" not in name:
                mode = options["mode"] = str(rng.choice(["STANDARD", "GRAD_ONLY", "DERIV1"][: 2 + (spin == 1)]))
        components = 2 if spin else 1
        layout, orders, extent = _coefficients(rng, name, lmax)
        options |= {"lmax": lmax, **layout}
        shapes["alm"] = (*batch, components if mode == "STANDARD" else 1, extent)
    else:
        components, orders = rng.integers(1, 4), np.arange(rng.integers(1, 25))
        options |= {"mmax": len(orders) - 1} if source == "map" else {}
    if is_listed:
        rings, extent = _rings(rng)
        count = len(rings["theta"])
        shapes |= {"map": (*batch, components, extent), "leg": (components, count, len(orders))}
        options |= {key: rings[key] for key in rings if ("alm" if key == "theta" else "map") in (source, target)}
    elif is_general:
        options["loc"] = random_points(rng, rng.integers(20, 200))
        options["loc"][:3] = [0, 1], [np.pi, 2], [1, 2 * np.pi]
        shapes["map"] = (components, len(options["loc"]))
    else:
        geometry = str(rng.choice(GEOMETRIES))
        count = fewest_rings(geometry, lmax) + int(rng.choice([0, 0, 1, lmax - 1, lmax, lmax + 1, 2 * lmax]))
        count = count if "analysis" in name else int(rng.choice([count, rng.integers(3, lmax + 2)]))
        shapes["map"] = (components, count, int(rng.integers(1, 3 * lmax)))
        options |= {"geometry": geometry, "phi0": float(rng.uniform(-7, 7) * rng.integers(2))}
        options |= {"ntheta": count, "nphi": shapes["map"][2]} if target == "map" else {}
    if "map" in (source, target) and not is_general and rng.random() < 0.4 and IS_RECENT:
        options["ringfactor"] = rng.normal(size=count) * (np.arange(count) != 1)

    real = np.dtype(rng.choice(["float64", "float32"]))
    if is_general:
        options["epsilon"] = 2e-13 if real == np.float64 else 1e-6

    def random_array(which):
        shape = shapes[which]
        if which == "alm" or (which == "map" and is_listed):
            shape = (*shape[:-1], shape[-1] + 2 * rng.integers(2))
        return normal(rng, shape, which != "map").astype(real if which == "map" else np.result_type(real, "F"))

    arrays, theirs = {source: random_array(source)}, getattr(ducc0.sht, name)
    if rng.random() < 0.5:
        arrays[target] = random_array(target)
        before = arrays[target].copy()
    else:  # ducc0 leaves the gaps of a new array undefined.
        before = np.zeros_like(theirs(**options, **arrays))
    return Call(name, options, arrays, theirs(**options, **{source: arrays[source].copy(), target: before}))
