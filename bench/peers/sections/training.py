"""A step of torch-harmonics' transforms in f32, with and without install().

A step is an analysis and a synthesis on a Gauss grid, and their gradient. The batches scale with the run's nside, so
runs on the CPU back end show from what batch the original is the quicker there.
"""

from functools import lru_cache, partial
from typing import Any

import torch
import torch_harmonics

import healfft

from ..cases import relative_difference
from ..device import Device
from ..results import FULL_NSIDE, Row, Steps, check

RINGS_AND_MAPS = (64, 128), (180, 768), (360, 256), (721, 1), (721, 73)
TOLERANCE = 1e-2  # The original's TF32 has about three digits.


def _model(rings: int, device: str) -> Any:
    """Of the classes that stand under torch-harmonics' names at this moment."""
    kinds = torch_harmonics.RealSHT, torch_harmonics.InverseRealSHT
    layers = [kind(rings, 2 * rings, rings, rings + 1, "legendre-gauss") for kind in kinds]
    return torch.nn.Sequential(*layers).to(device, torch.float32)


_original_model = lru_cache(maxsize=1)(_model)  # Its tables take many seconds.


def _measure(device: Device, rings: int, maps: int, row: Row) -> None:
    x = torch.randn((maps, rings, 2 * rings), dtype=torch.float32, device=device.name, requires_grad=True)

    def gradient(column: str, model: Any) -> Any:
        seconds, (result,) = device.time(lambda: torch.autograd.grad(model(x), x, x.detach()))
        row[column] = [seconds]
        return result.cpu().numpy()

    theirs = gradient("without", _original_model(rings, device.name))
    with healfft.install(all_sizes=True) as installation:  # A GPU serves all sizes anyway.
        ours = gradient("healfft", _model(rings, device.name))
    if installation.passed_on or not installation.calls:
        raise RuntimeError(f"install() did not serve every call: {installation.passed_on}")
    check(row, [relative_difference(ours, theirs)], TOLERANCE)


def steps(device: Device, nside: int) -> Steps:
    torch.set_float32_matmul_precision("high")  # TF32, with which the original is quickest
    cases = [(rings, max(1, maps * nside // FULL_NSIDE)) for rings, maps in RINGS_AND_MAPS if rings <= max(180, nside)]
    return {
        f"{rings} \N{MULTIPLICATION SIGN} {2 * rings}, {maps} map{'s' * (maps > 1)}": partial(
            _measure, device, rings, maps
        )
        for rings, maps in cases
    }
