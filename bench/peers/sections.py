"""The cases of each section, and who runs them. Sizes follow from one nside, so that a small machine can scale down."""

from dataclasses import dataclass, replace

from .cases import Case, OtherGrid
from .results import CPU, DROP_IN, DUCC, DUCC_INTERPOLATED, HEALPY, S2FFT

SECTIONS = (
    "planning",
    "cases",
    "options",
    "stages",
    "grids",
    "single",
    "points",
    "jobs",
    "pixels",
    "programs",
    "cpu",
    "scaling",
    "accuracy",
    "largest",
)
SMALLEST_NSIDE = 32
INTERPOLATION_PAYS_FROM_NSIDE = 512
SINGLE_ACCURACY_LMAX = 128, 400, 1024, 4096, 8192


def scalar(nside: int) -> Case:
    return Case(nside, 2 * nside)


@dataclass(frozen=True)
class Sections:
    nside: int

    @property
    def main(self) -> Case:
        return scalar(self.nside)

    @property
    def largest(self) -> Case:
        return replace(scalar(4 * self.nside), spin=2)

    @property
    def cases(self) -> list[Case]:
        return [
            replace(self.main, transform="ring FFT"),
            self.main,
            replace(self.main, lmax=3 * self.nside - 1),
            replace(self.main, spin=2),
            scalar(2 * self.nside),
            scalar(self.nside // 8),
            replace(scalar(self.nside // 8), precision="f32", batch=64),
            replace(scalar(self.nside // 32), precision="f32", batch=256),
        ]

    @property
    def options(self) -> list[Case]:
        return [
            self.main,
            replace(self.main, spin=2),
            replace(self.main, spin=2, tqu=True),
            replace(self.main, spin=3),
            replace(self.main, ordering="nested"),
            replace(self.main, ordering="xy"),
            replace(self.main, iterations=3),
            replace(self.main, lmax=3 * self.nside - 1, iterations=3),
            replace(self.main, precision="f32"),
        ]

    @property
    def stages(self) -> list[Case]:
        sizes = [scalar(self.nside // 4), self.main]
        return [replace(c, transform="ring FFT") for c in sizes] + [replace(c, transform="Legendre") for c in sizes]

    @property
    def octahedral(self) -> Case:
        """ECMWF's O1280 at the default size."""
        rings = 5 * self.nside // 4
        return Case(0, rings // 2 - 1, batch=64, grid=OtherGrid("octahedral", rings))

    @property
    def healpix_like_octahedral(self) -> Case:
        """With one ring fewer."""
        return replace(self.octahedral, nside=self.octahedral.rings // 4, grid=None)

    @property
    def grids(self) -> list[Case]:
        size = 2 * self.nside
        rectangular = [Case(0, size - 1, grid=grid) for grid in (OtherGrid("GL", size), OtherGrid("CC", size + 1))]
        return [*rectangular, self.octahedral, self.healpix_like_octahedral]

    @property
    def single(self) -> list[Case]:
        """The last is ERA5's grid of 721 x 1440 at the default size."""
        gauss, half = self.nside // 4, 45 * self.nside // 256
        cases = [
            self.main,
            replace(scalar(self.nside // 8), batch=64),
            replace(scalar(self.nside // 32), batch=256),
            Case(0, gauss - 1, batch=64, grid=OtherGrid("GL", gauss)),
            Case(0, half - 1, batch=64, grid=OtherGrid("CC", 2 * half + 1)),
        ]
        return [replace(case, precision="f32") for case in cases]

    @property
    def single_accuracy(self) -> list[Case]:
        limits = [lmax for lmax in SINGLE_ACCURACY_LMAX if lmax <= 4 * self.nside]
        return [Case(lmax // 2, lmax, spin=spin, precision="f32") for spin in (0, 2) for lmax in limits]

    @property
    def cpu(self) -> list[Case]:
        return [replace(scalar(nside), spin=spin) for nside in (self.nside // 4, self.nside // 2) for spin in (0, 2)]

    @property
    def scaling(self) -> list[Case]:
        return [scalar(SMALLEST_NSIDE << step) for step in range((2 * self.nside // SMALLEST_NSIDE).bit_length())]

    @property
    def accuracy(self) -> list[Case]:
        return [scalar(self.nside // divisor) for divisor in (64, 16, 4, 1)]

    def engines_by_case(self, chosen: list[str], subject: str, s2fft_nside: int) -> dict[Case, set[str]]:
        """A case that several sections share is measured once."""
        wanted: dict[Case, set[str]] = {}

        def want(section: str, cases: list[Case], *engines: str) -> None:
            for case in cases if section in chosen else []:
                wanted.setdefault(case, set()).update(engines)

        def large(cases: list[Case]) -> list[Case]:
            return [c for c in cases if c.transform == "SHT" and c.nside >= INTERPOLATION_PAYS_FROM_NSIDE]

        want("cases", [self.main, *self.cases], subject, DUCC)  # The main case first: it has the cold plan.
        want("cases", large(self.cases), DUCC_INTERPOLATED)
        want("cases", [self.main, replace(self.main, spin=2), scalar(self.nside // 8)], HEALPY)
        want("options", self.options, subject, DUCC)
        want("stages", self.stages, subject, DUCC)
        want("grids", self.grids, subject, DUCC)
        want("grids", [case for case in self.grids if case.batch == 1], DROP_IN)
        want("cpu", self.cpu, CPU, DUCC)
        want("cpu", large(self.cpu), DUCC_INTERPOLATED)
        want("scaling", self.scaling, subject, DUCC)
        want("scaling", large(self.scaling), DUCC_INTERPOLATED)
        want("scaling", [c for c in self.scaling if c.nside <= self.nside], HEALPY)
        want("scaling", [c for c in self.scaling if c.nside <= s2fft_nside], S2FFT)
        return wanted
