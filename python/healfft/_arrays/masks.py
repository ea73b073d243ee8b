"""Finds masked values, which np.asarray would silently replace by the data under them."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HOLD_NO_MASK = (np.generic, bool, int, float, complex, str, bytes, memoryview, range)


def _is_container(values: Any) -> bool:
    """Whether NumPy would convert it element by element."""
    if isinstance(values, Sequence):
        return True
    converts_itself = any(hasattr(values, name) for name in ("__array__", "__array_interface__", "__dlpack__", "keys"))
    return hasattr(values, "__getitem__") and hasattr(values, "__len__") and not converts_itself


def _declares(values: Any, attribute: str) -> bool:
    """xarray and netCDF4 make up attributes from the names in a file."""
    return inspect.getattr_static(values, attribute, None) is not None


def _split_container(values: Any) -> tuple[Any, NDArray[np.bool_] | None]:
    if all(issubclass(kind, _HOLD_NO_MASK) for kind in set(map(type, values))):
        return values, None
    parts = [split_mask(part) for part in values]
    data = [part for part, _ in parts]
    if all(mask is None for _, mask in parts):
        return data, None
    return data, np.array([np.zeros(np.shape(part), bool) if mask is None else mask for part, mask in parts])


def split_mask(values: Any) -> tuple[Any, NDArray[np.bool_] | None]:
    """The data, in a form that has no mask, and where it is masked: None if there was no mask, not even a clear one."""
    if type(values) is np.ndarray or isinstance(values, _HOLD_NO_MASK):
        return values, None
    if hasattr(values, "get_mask") and hasattr(values, "get_data"):  # torch.masked marks the values to keep.
        return values.get_data(), ~values.get_mask().cpu().numpy()
    if np.ma.isMaskedArray(getattr(values, "_meta", None)):  # Dask drops the mask in __array__.
        values = values.compute()
    if _is_container(values):
        return _split_container(values)
    if np.ma.isMaskedArray(values):
        return np.asarray(values.data), np.broadcast_to(np.ma.getmask(values), values.shape)
    # astropy's Masked and NDData. The `mask` of pandas is a method, and that of netCDF4 a switch, beside no data.
    data_name = next((name for name in ("unmasked", "data") if _declares(values, name)), None)
    if data_name and _declares(values, "mask") and not callable(values.mask):
        data = getattr(values, data_name)
        return data, None if values.mask is None else np.broadcast_to(np.asarray(values.mask, bool), np.shape(data))
    if hasattr(values, "__array__") and not hasattr(values, "__dlpack__"):  # netCDF4 returns a masked array from it.
        converted = np.asanyarray(values)
        return split_mask(converted) if np.ma.isMaskedArray(converted) else (converted, None)
    return values, None


def without_mask(name: str, values: Any) -> Any:
    """The data, or an error if any of it is masked."""
    data, mask = split_mask(values)
    if mask is not None and mask.any():
        raise TypeError(f"{name} has masked values: fill them, as with .filled(0), or use healfft.healpy")
    return data
