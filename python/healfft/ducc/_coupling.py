"""The coupling matrices of ducc0.misc.experimental."""

from collections.abc import Sequence

from .._adapters.job import Job
from .._arrays.arguments import integer
from .._arrays.item import DOUBLE
from .._arrays.spaces import Array, dtype_name
from .._core.spec import precision_for
from .._cuda.devices import device_name
from .._ops.coupling import CouplingForm, CouplingPlan

_EVEN, _ODD = CouplingForm(2, 2, "even"), CouplingForm(2, 2, "odd")
_FORMS_OF_TYPE = [CouplingForm(0, 0)], [CouplingForm(0, 2)], [_EVEN], [_ODD], [_EVEN, _ODD]


def coupling_matrix_rect(
    spec: Array,
    optype: Sequence[int],
    res: Array,
    nthreads: int = 1,
    l_exact: int = -1,
    l_toeplitz: int = -1,
    dl_band: int = -1,
) -> Array:
    """Fills and returns `res`, (matrices, lmax1 + 1, lmax2 + 1) of float32 or float64.

    `spec` is (spectra, degrees) of float64. Each spectrum's `optype` adds the matrix 00, 02, ++, --, or ++ and --.
    """
    if l_exact >= 0:
        raise NotImplementedError("l_exact asks for the Toeplitz approximation, and healfft's matrices are exact")
    if not dtype_name(spec).endswith("float64") or not dtype_name(res).endswith(("float32", "float64")):
        raise TypeError(f"spec is {dtype_name(spec)} and res {dtype_name(res)}, but need float64, and that or float32")
    if spec.ndim != 2 or len(spec) != len(optype):
        raise ValueError(f"spec has shape {tuple(spec.shape)}, but optype needs ({len(optype)}, degrees)")
    forms = [
        form._replace(spectrum=index)
        for index, kind in enumerate(optype)
        for form in _FORMS_OF_TYPE[integer("optype", kind, 0, len(_FORMS_OF_TYPE) - 1)]
    ]
    if res.ndim != 3 or len(res) != len(forms):
        raise ValueError(f"res has shape {tuple(res.shape)}, but optype needs ({len(forms)}, rows, columns)")
    job = Job([spec, res], precision=precision_for(res), threads=integer("nthreads", nthreads))
    plan = CouplingPlan(
        forms,
        res.shape[1] - 1,
        spec.shape[1] - 1,
        spectrum_count=len(spec),
        column_lmax=res.shape[2] - 1,
        dtype=job.dtype(float),
        device=device_name(job.device),
        threads=job.threads,
    )
    spec = job.home.take("spec", spec, DOUBLE)
    if job.home.is_usable(res, job.dtype(float)):
        plan.compute(spec, out=res)
    else:
        res[...] = plan.compute(spec)
    return res
