import collections

import numpy as np
import pytest
from astropy.nddata import NDData, NDDataArray
from astropy.table import MaskedColumn
from astropy.utils.masked import Masked
from support import assert_close, normal

import healfft
import healfft.healpy as hp


class Rows:
    """A container that is no registered Sequence."""

    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index]


class Variable:
    """Like netCDF4's."""

    def __init__(self, data, mask):
        self.array = np.ma.masked_array(data, mask)

    def __array__(self, dtype=None, copy=None):
        return self.array


def masked_tensor(data, mask):
    torch = pytest.importorskip("torch")
    return torch.masked.masked_tensor(torch.tensor(data), torch.tensor(~mask))


LIBRARIES = {
    "numpy": np.ma.masked_array,
    "astropy": Masked,
    "column": lambda data, mask: MaskedColumn(data, mask=mask),
    "nddata": lambda data, mask: NDDataArray(data, mask=mask),
    "variable": Variable,
    "elements": lambda data, mask: list(np.ma.masked_array(data, mask)),
    "torch": masked_tensor,
}
CONTAINERS = {"tuple": tuple, "deque": collections.deque, "rows": Rows, "nested": lambda rows: [rows]}


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("library", LIBRARIES)
def test_masked_values_are_refused_and_a_clear_mask_is_no_matter(rng, library, container):
    plan, (t, q, u) = healfft.Plan(2, field="tqu", device="cpu"), normal(rng, (3, 48))
    masked, clear = (LIBRARIES[library](u, np.arange(48) == pixel) for pixel in (5, -1))
    with pytest.raises(TypeError, match="the input has masked values"):
        plan.forward(CONTAINERS[container]([t, q, masked]))
    with pytest.raises(TypeError, match="the input has masked values"):
        healfft.forward(masked, 2)
    with pytest.raises(TypeError, match="pixel_factors has masked values"):
        plan.forward([t, q, u], pixel_factors=masked)
    assert_close(plan.forward(CONTAINERS[container]([t, q, clear])).reshape(3, -1), plan.forward(np.array([t, q, u])))
    assert_close(healfft.forward(clear, 2), healfft.forward(u, 2))


def test_a_masked_out_is_refused():
    out = np.ma.masked_less(np.arange(48.0), 3)
    with pytest.raises(TypeError, match="out has masked values"):
        healfft.Plan(2).inverse(np.ones(21), out=out, accumulate=True)
    assert np.array_equal(out.data, np.arange(48))


def test_a_field_named_mask_is_no_mask(rng):
    class Labelled:
        """Like xarray's, whose coordinates are attributes."""

        def __getattr__(self, name):
            if name != "mask":
                raise AttributeError(name)
            return np.ones(48)

        def __array__(self, dtype=None, copy=None):
            return maps

    maps = normal(rng, 48)
    assert_close(healfft.forward(Labelled(), 2), healfft.forward(maps, 2))


def test_a_netcdf_variable_is_read_with_its_mask(rng, tmp_path):
    """Its `mask` is a switch, and says nothing of its values."""
    netcdf, maps = pytest.importorskip("netCDF4"), normal(rng, 48)
    with netcdf.Dataset(tmp_path / "maps.nc", "w") as file:
        file.createDimension("pixel", 48)
        variable = file.createVariable("map", "f8", "pixel", fill_value=-999)
        variable[:] = maps
        for is_masking in (False, True):
            variable.set_auto_mask(is_masking)
            assert np.array_equal(healfft.forward(variable, 2), healfft.forward(maps, 2))
            assert np.array_equal(hp.map2alm(variable), hp.map2alm(maps))
        variable[5], maps[5] = np.ma.masked, 0
        assert np.array_equal(hp.map2alm(variable), hp.map2alm(maps))
        with pytest.raises(TypeError, match="the input has masked values"):
            healfft.forward(variable, 2)


def test_nddata_needs_no_mask(rng):
    maps = normal(rng, 48)
    assert np.array_equal(healfft.forward(NDData(maps), 2), healfft.forward(maps, 2))
