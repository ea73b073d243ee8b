"""What torch.compile has to be told about a graph that holds one of the ops."""

import sys
from collections.abc import Callable
from typing import TypeVar

from torch._C._dynamo import eval_frame

Function = TypeVar("Function", bound=Callable[..., object])

# Raise it whenever an op's derivatives or its shapes trace differently.
_REVISION = "1"
# These run a graph through the dispatcher op by op, so tangents pass through it.
_BACKENDS_WITH_TANGENTS = ("eager", "aot_eager")


def never_compile(*kernels: Callable[..., object]) -> None:
    """Where Dynamo gives up on a function, it tries each Python frame below it, even those inside an op."""
    skip = eval_frame._FrameAction.SKIP
    for kernel in kernels:  # torch.compiler.disable would load the compiler, and slow every call.
        eval_frame.set_code_exec_strategy(kernel.__code__, eval_frame._FrameExecStrategy(skip, skip))


def constant_to_compiler(function: Function) -> Function:
    """Dynamo then calls it instead of tracing it. torch.compiler.assume_constant_result would load the compiler."""
    vars(function)["_dynamo_marked_constant"] = True
    return function


def prepare_compiler() -> None:
    """For each trace of an op. It imports nothing unless PyTorch's compiler, which is slow to load, is in use."""
    if "torch._dynamo" in sys.modules:
        _mark_cache_keys()
        _refuse_outer_dual_level()


def _mark_cache_keys() -> None:
    """The caches on disk hold traced derivatives, but their keys know an op only by name."""
    from torch._inductor import config

    for name in ("transform", "transform_at", "rotate_alm", "reorder"):
        config.unsafe_marked_cacheable_functions[f"torch.ops.healfft.{name}"] = _REVISION


def _refuse_outer_dual_level() -> None:
    """Dynamo cannot see that an input is dual. Generated kernels then skip its tangent, or leave a stale one."""
    from torch._dynamo import guards, source, symbolic_convert

    translator = getattr(symbolic_convert.tls, "current_tx", None)
    if translator is None or getattr(translator.output.compiler_fn, "_compiler_name", None) in _BACKENDS_WITH_TANGENTS:
        return
    if translator.output.dual_level >= 0:
        raise RuntimeError(
            "healfft cannot be compiled inside a dual level that was opened outside the graph, since torch.compile "
            "loses the tangents of its inputs: compile torch.func.jvp of the function instead, without graph breaks"
        )
    # Otherwise a graph compiled earlier would be reused for dual tensors.
    translator.output.guards.add(source.GlobalStateSource().make_guard(guards.GuardBuilder.DUAL_LEVEL))
