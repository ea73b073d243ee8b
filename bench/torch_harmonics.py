"""Times a step of torch-harmonics' transforms, forward and backward, with and without install().

    python -m bench.torch_harmonics [--device cpu] [--cases NLAT:BATCH ...] [--vector] [--double] [--tf32]

A step is an analysis and a synthesis on a Gauss grid of NLAT x 2 NLAT, and their gradient. The last two columns are the
time under install(), and under install(all_sizes=True), over the original's. A star marks a case that install() serves.
"""

import argparse
import functools
from typing import Any

import torch
import torch_harmonics

import healfft

from .timing import Work, median_seconds, wall_seconds

CASES = {
    "cpu": "16:1 16:8 32:2 32:64 64:4 64:128 128:8 128:64 256:16",
    "cuda": "16:1 16:64 64:1 64:128 180:1 180:768 360:256 721:1 721:73",
}


def step_seconds(nlat: int, x: torch.Tensor, is_vector: bool) -> float:
    names = ("RealVectorSHT", "InverseRealVectorSHT") if is_vector else ("RealSHT", "InverseRealSHT")
    layers = [getattr(torch_harmonics, name)(nlat, 2 * nlat, nlat, nlat + 1, "legendre-gauss") for name in names]
    model = torch.nn.Sequential(*layers).to(x.device, x.dtype)

    def clock(work: Work) -> float:
        return wall_seconds(lambda: (work(), x.is_cuda and torch.cuda.synchronize()))

    def step() -> Any:
        return torch.autograd.grad(model(x), x, x.detach())

    clock(step)  # It plans, or makes the tables.
    return median_seconds(step, clock)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=list(CASES), default="cuda")
    parser.add_argument("--cases", nargs="+", metavar="NLAT:BATCH")
    for flag in ("--vector", "--double", "--tf32"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    torch.set_float32_matmul_precision("high" if options.tf32 else "highest")
    dtype = torch.float64 if options.double else torch.float32
    print(f"torch-harmonics {torch_harmonics.__version__}\n nlat  batch  original, ms  install  all sizes")
    for case in options.cases or CASES[options.device].split():
        nlat, batch = map(int, case.split(":"))
        shape = batch, *[2] * options.vector, nlat, 2 * nlat
        x = torch.randn(shape, dtype=dtype, device=options.device, requires_grad=True)
        measure = functools.partial(step_seconds, nlat, x, options.vector)
        original = measure()
        with healfft.install() as installation:
            plain = f"{measure() / original:.2f}{'*' if installation.calls else ' '}"
        with healfft.install(all_sizes=True):
            print(f"{nlat:5} {batch:6} {1e3 * original:13.3f} {plain:>8} {measure() / original:10.2f}", flush=True)


if __name__ == "__main__":
    main()
