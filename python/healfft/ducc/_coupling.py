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
    """Computes the coupling matrices of masks from their spectra, with :class:`healfft.CouplingPlan`.

    :class:`healfft.CouplingForm` has the formula. Bad arguments raise `TypeError` or `ValueError`.

    Args:
        spec: The spectra of the masks, as float64 of shape `(spectra, degrees)`.
        optype: An integer for each spectrum, which selects its matrix: 0 for `00`, 1 for `02`, 2 for `++` and 3 for
            `--`. 4 selects two matrices, `++` and then `--`.
        res: The array for the result, as float32 or float64 of shape `(matrices, lmax1 + 1, lmax2 + 1)`.
        nthreads: The number of threads on the CPU.
        l_exact, l_toeplitz, dl_band: ducc0's Toeplitz approximation, which healfft lacks. An `l_exact` of 0 or more
            raises `NotImplementedError`, and the other two are ignored.

    Returns:
        `res`.

    Example:
        >>> from healfft.ducc.misc.experimental import coupling_matrix_rect
        >>> whole_sky = np.array([[4 * np.pi, 0, 0, 0, 0]])
        >>> matrix = coupling_matrix_rect(whole_sky, [0], np.empty((1, 3, 3)))[0]
        >>> np.allclose(matrix * [1, 3, 5], np.eye(3))  # times 2 l + 1
        True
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
