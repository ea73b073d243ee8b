"""JAX's arrays, for the functions that all libraries share."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from .._arrays.masks import without_mask
from .._autodiff.differentiable import Differentiable
from .._autodiff.fixed_points import FixedPoints
from .._autodiff.layout import AlmLabels, ArrayOps, Layout
from .._autodiff.library import NO_CHECK, Operand, traced_message
from .._autodiff.operators import Call
from .._constants import F32, F64
from .._core.grid import Grid, grid_of_words
from .._core.spec import Options, Pixelisation, Spec, describe_quickly, name_of, precision_of
from .._cuda.devices import HOST
from ._primitive import apply, as_type, primitive, register
from ._sharding import gathered

# So that a grid can be an argument of a function under jit. Exported programs store this name and these bytes.
jax.tree_util.register_static(Grid)
jax.export.register_pytree_node_serialization(
    Grid,
    serialized_name="healfft.Grid",
    serialize_auxdata=lambda grid: np.array(grid.words, "<i8").tobytes(),
    deserialize_auxdata=lambda data: grid_of_words(np.frombuffer(data, "<i8").tolist()),
)
jax.tree_util.register_dataclass(FixedPoints, ["words"], ["shape", "options", "set_format"])
jax.export.register_pytree_node_serialization(
    FixedPoints,
    serialized_name="healfft.FixedPoints",
    serialize_auxdata=lambda fields: json.dumps(fields).encode(),
    deserialize_auxdata=lambda data: tuple(tuple(each) if type(each) is list else each for each in json.loads(data)),
)

_OPS = ArrayOps(
    jnp,
    # Without the barrier XLA would fold the indices into constants, which takes it minutes at a large lmax.
    lambda count: jax.lax.optimization_barrier(jnp.arange(count)),
    lambda values, counts, total: jnp.repeat(values, counts, total_repeat_length=total),
    lambda x, at: x.at[..., at].get(mode="promise_in_bounds", wrap_negative_indices=False),
    jax.lax.complex,
)


def _is_traced(value: Any) -> bool:
    return any(map(_is_traced, value)) if isinstance(value, (list, tuple)) else isinstance(value, jax.core.Tracer)


def _require_fit(name: str, integers: NDArray[Any]) -> None:
    """JAX would drop the high bits in silence."""
    kept = np.iinfo(jax.dtypes.canonicalize_dtype(integers.dtype.name))
    if kept.bits < 8 * integers.itemsize and integers.size:
        for value in int(integers.min()), int(integers.max()):
            if not kept.min <= value <= kept.max:
                raise ValueError(f"{name} holds {value}, which needs integers of 64 bits: set jax_enable_x64")


def _plain(name: str, x: Any) -> Any:
    """The same values with no mask and in native byte order, at any depth of nesting."""
    if isinstance(x, jax.Array) or hasattr(x, "__jax_array__"):  # These may be traced, so NumPy must not see them.
        return x
    if not isinstance(x, (list, tuple)):
        x = without_mask(name, x)
    if isinstance(x, (list, tuple)):
        return [_plain(name, part) for part in x]
    if isinstance(x, (np.ndarray, np.integer)) and x.dtype.kind in "iu":
        _require_fit(name, np.asarray(x))
    return x.astype(x.dtype.newbyteorder("=")) if isinstance(x, np.ndarray) and not x.dtype.isnative else x


@functools.partial(jax.jit, static_argnums=(0, 1))
def _with_layout(function: Callable[..., Any], spec: Spec, *arrays: jax.Array) -> Any:
    cells = (spec.lmax + 1) * (spec.mmax + 1)
    if cells >= 2**31 and not jax.config.jax_enable_x64 and name_of(spec, "alm_layout") != "dense":
        raise ValueError(f"lmax = {spec.lmax} and mmax = {spec.mmax} need 64-bit indices: set jax_enable_x64")
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        return function(Layout(spec, _OPS), *arrays)


class Jax(Differentiable[jax.typing.ArrayLike, jax.Array]):
    """Integers run as JAX's default float, and narrower floats as float32."""

    xp, stop_gradient = jnp, "jax.lax.stop_gradient"
    complex = staticmethod(jax.lax.complex)
    held = staticmethod(jax.lax.stop_gradient)
    matmul = staticmethod(functools.partial(jnp.matmul, precision="highest"))
    solve_lower = staticmethod(functools.partial(jax.lax.linalg.triangular_solve, left_side=True, lower=True))

    def bind(self, call: Call, *arrays: jax.Array) -> jax.Array:
        return primitive.bind(*arrays, call=call)

    def take(self, name: str, x: Any) -> jax.Array:
        return x if isinstance(x, jax.Array) else jnp.asarray(_plain(name, x))

    def precision(self, x: jax.Array) -> int:
        is_wide = x.dtype.char in "dD" or self.kind(x) in "bi"
        return F64 if is_wide and jax.config.jax_enable_x64 else F32

    def precision_of(self, dtype: Any) -> int:
        return precision_of(jax.dtypes.canonicalize_dtype(float if dtype is None else dtype))

    def observer_of(self, *arrays: jax.Array) -> "Jax | None":
        return self if any(isinstance(x, jax.core.Tracer) for x in arrays) else None

    def kind(self, x: jax.Array) -> str:
        return {"b": "b", "i": "i", "u": "i", "c": "c"}.get(x.dtype.kind, "f")

    def describe(
        self, nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options
    ) -> Spec:
        try:
            return describe_quickly(nside, lmax, mmax, precision, options)
        except TypeError:  # as every use of a tracer's value is
            self.refuse_traced({"nside": nside, "lmax": lmax, "mmax": mmax, **options})
            raise

    def refuse_traced(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            self.require_constant(name, value)

    def require_constant(self, name: str, value: Any) -> None:
        if _is_traced(value):
            raise TypeError(traced_message(name, getattr(value, "ndim", 1) > 0)) from None

    def apply(self, call: Call, x: jax.Array, constants: Sequence[jax.Array] = (), check: bool | None = None) -> Any:
        if check:
            raise TypeError(NO_CHECK)
        return apply(call, x, *constants)

    def cast(self, x: jax.Array, precision: int, beside: Any = None, *, is_complex: bool = False) -> jax.Array:
        return as_type(x, np.dtype(("fF" if precision == F32 else "dD")[is_complex]))

    def on_items(self, function: Callable[..., jax.Array], operands: Sequence[Operand]) -> jax.Array:
        return function(*[gathered(x, len(batch)) for x, batch in operands])

    def with_layout(self, function: Callable[..., Any], spec: Spec, *arrays: jax.Array) -> Any:
        return _with_layout(function, spec, *arrays)

    def through_floats(self, move: Callable[[jax.Array], jax.Array], integers: jax.Array) -> jax.Array:
        dtype = integers.dtype
        if dtype.itemsize < 4:
            return move(integers.astype(jnp.float32)).astype(dtype)
        bits, floats = 4 * dtype.itemsize, f"f{dtype.itemsize}"
        halves = move(jax.lax.complex((integers >> bits).astype(floats), (integers & 2**bits - 1).astype(floats)))
        return halves.real.astype(dtype) << bits | halves.imag.astype(dtype)

    def run_as(self, precision: int) -> int:
        return precision if jax.config.jax_enable_x64 else F32

    def is_array(self, value: Any) -> bool:
        return isinstance(value, (jax.Array, list, tuple)) or getattr(value, "ndim", 0) > 0

    def as_operand(self, numbers: Sequence[float]) -> Any:
        return np.array(numbers, np.float64).view(np.int32)

    def arange(self, count: int, beside: jax.Array) -> jax.Array:
        return jnp.arange(count, dtype=jnp.int32)

    def seed_words(self, seed: Any) -> tuple[jax.Array, jax.Array]:
        seed = self.take("seed", seed)
        if jax.dtypes.issubdtype(seed.dtype, jax.dtypes.prng_key):
            seed = jax.random.key_data(seed)
        if seed.shape == (2,) and seed.dtype == jnp.uint32:  # so that key(n) is the seed n
            return seed[1].astype(jnp.int32), seed[0].astype(jnp.int32)
        if seed.shape or self.kind(seed) != "i":
            raise TypeError(f"seed is {seed.dtype}{list(seed.shape)}, but must be one integer, or one key of two words")
        high = seed >> 32 if seed.dtype.itemsize == 8 else jnp.zeros_like(seed)
        return seed.astype(jnp.int32), high.astype(jnp.int32)

    def inspect(self, function: Callable[[int], None], number: jax.Array, *, always: bool) -> None:
        if not isinstance(number, jax.core.Tracer):
            function(int(number))
        elif always:
            jax.debug.callback(lambda value: function(int(value)), number)

    def on_host(self, name: str, x: Any) -> Any:
        if _is_traced(x):
            raise TypeError(f"{name} is traced, but fixed points are sorted outside jit: give it to inverse_at instead")
        return np.asarray(x) if isinstance(x, jax.Array) else x

    def device_of(self, x: Any) -> int:
        with jax.ensure_compile_time_eval():
            device = next(iter((x if isinstance(x, jax.Array) else jnp.zeros(())).sharding.addressable_devices))
        return HOST if device.platform == "cpu" else int(device.local_hardware_id)

    def from_host(self, array: Any, beside: Any) -> jax.Array:
        is_placed = isinstance(beside, jax.Array) and beside.committed and len(beside.devices()) == 1
        return jax.device_put(array, next(iter(beside.devices())) if is_placed else None)


JAX = Jax()
register(JAX)


def as_inexact(x: Any) -> jax.Array:
    x = JAX.take("the input", x)
    return JAX.cast(x, JAX.precision(x), is_complex=JAX.kind(x) == "c")


def alm_labels(lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> AlmLabels:
    """Computes the arrays of :func:`healfft.alm_labels` on the device, so that they do not swell a compiled program.

    Args:
        lmax, mmax, **options: As for `healfft.alm_labels`.

    Returns:
        :class:`~healfft.AlmLabels` of JAX arrays.
    """
    labels: AlmLabels = _with_layout(Layout.labels, JAX.coefficients_spec(lmax, mmax, options))
    return labels
