"""Every use of PyTorch's private interfaces, which a new version of it may change."""

import functools
import re
import sys
from collections.abc import Callable, Container
from types import FrameType
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

import torch
from torch._C import _functorch
from torch._C._dynamo import eval_frame
from torch._functorch.utils import enable_single_level_autograd_function
from torch._subclasses.fake_tensor import is_fake
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

# ruff: noqa: SLF001

Function = TypeVar("Function", bound=Callable[..., object])

# Raise it whenever an op's derivatives or its shapes trace differently.
_REVISION = "3"
# These run a graph through the dispatcher op by op, so tangents pass through it.
_BACKENDS_WITH_TANGENTS = ("eager", "aot_eager")

# PyTorch's own functions that hand a module's buffers on, or change their values. The others only move or list them.
_USERS_OF_BUFFERS = (
    "torch._export.",
    "torch._functorch.functional_call",
    "torch._functorch.make_functional",
    "torch.export.",
    "torch.nn.utils.convert_parameters",
    "torch.optim.swa_utils",
)
_LISTING = re.compile(r"\.(named_buffers|_named_members|buffers)\b")  # Module's, and any that override them

single_level = enable_single_level_autograd_function
is_forward_mode_on, forward_mode = forward_ad._is_fwd_grad_enabled, forward_ad._set_fwd_grad_enabled
below_autograd = torch._C._AutoDispatchBelowAutograd


class SingleLevelFunction(_SingleLevelFunction):  # type: ignore[misc]
    """An autograd.Function for the level that torch.func has already chosen. Apply it inside single_level()."""

    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)


def redispatch_below_autograd(op: Any, keys: torch.DispatchKeySet, *arguments: Any) -> torch.Tensor:
    with below_autograd():
        return op.redispatch(keys & torch._C._after_autograd_keyset, *arguments)


def is_unobserved(x: torch.Tensor) -> bool:
    """Whether nothing records or intercepts a call, so that it can skip the dispatcher's overhead."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is torch.Tensor
        and not (x.requires_grad or x.is_meta or torch.overrides.has_torch_function_unary(x))
        and not (torch._C._are_functorch_transforms_active() or torch._C._len_torch_dispatch_stack())
        and not torch._C._is_tracing()
        and forward_ad._current_level < 0
    )


def require_value(x: torch.Tensor, message: str) -> None:
    """Refuses a tensor that has no one value now, or whose derivative that would lose.

    torch.compile reads the value outside its graph, so it shows the message only if it may not break that.
    """
    if torch.compiler.is_dynamo_compiling():
        torch._dynamo.graph_break(message)
        return
    is_traced = (x.requires_grad and torch.is_grad_enabled()) or forward_ad.unpack_dual(x).tangent is not None
    while _functorch.is_gradtrackingtensor(x):
        x = _functorch.get_unwrapped(x)
    if is_traced or _functorch.is_batchedtensor(x) or (is_fake(x) and getattr(x, "constant", None) is None):
        raise TypeError(message)


class FirstBroadcast(NamedTuple):
    """DDP or FSDP makes the ranks' models equal, as it wraps them."""

    model: torch.nn.Module
    group: Any
    ignored: Container[str]
    device: torch.device | None  # of the other tensors that it sends


class StepBroadcast(NamedTuple):
    """DDP lists what it will broadcast before a forward."""

    parallel: Any


Purpose = Literal["values", "other"] | FirstBroadcast | StepBroadcast


def _caller_of(frame: Any) -> Any:
    return frame.f_back if isinstance(frame, FrameType) else frame.parent


def purpose_of_buffers(reader: Any) -> Purpose:
    """Why this frame, or Dynamo's likeness of one, reads the dictionary of a module's buffers."""
    if reader.f_globals.get("__name__") == "torch.nn.utils.parametrize":
        return "values"
    if "named_buffers" not in reader.f_code.co_qualname:
        return "other"
    while (caller := _caller_of(reader)) and _LISTING.search(reader.f_code.co_qualname):
        reader = caller
    module = reader.f_globals.get("__name__", "")
    if not module.startswith("torch.") or module.startswith(_USERS_OF_BUFFERS):
        return "values"
    if reader.f_code.co_qualname in ("_sync_module_states", "_sync_module_params_and_buffers"):
        given = reader.f_locals
        model, ignored = given["module"], given.get("params_and_buffers_to_ignore", ())
        sent = [*given["module_states"], *given.get("params", ())]
        return FirstBroadcast(model, given["process_group"], ignored, sent[0].device if sent else None)
    if reader.f_code.co_qualname.startswith("DistributedDataParallel._assign_modules_buffers"):
        while "self" not in reader.f_locals and reader.f_back:  # Before Python 3.12, a comprehension has a frame.
            reader = reader.f_back
        return StepBroadcast(reader.f_locals["self"])
    return "other"


def traced_frame() -> Any:
    """For a function that is constant to the compiler: the frame that calls it."""
    return torch._dynamo.symbolic_convert.tls.current_tx.output.current_tx


def traced_argument(frame: Any, name: str) -> Any:
    """The real object. PyTorch 2.11 cannot pass one to a constant function."""
    return frame.symbolic_locals[name].value


def trace_again(frame: Any) -> NoReturn:
    """After a change to an object that Dynamo has already looked at."""
    frame.speculation_log.clear()  # The next trace may take other branches.
    raise torch._dynamo.exc.RestartAnalysis


@functools.cache
def before_each_broadcast(callback: Callable[[Any], None]) -> None:
    """Calls it with any DDP that is about to broadcast buffers, or would if it had some.

    A hook would be saved with the model, and would miss replicate(), join() and a direct call of forward().
    """
    ddp = torch.nn.parallel.DistributedDataParallel
    original = ddp._check_sync_bufs_pre_fwd

    def check(parallel: Any) -> Any:
        if parallel.require_forward_param_sync and parallel.broadcast_buffers:
            callback(parallel)
        return original(parallel)

    ddp._check_sync_bufs_pre_fwd = torch.compiler.disable(check)


def list_buffers_again(parallel: Any) -> None:
    """A DDP that once found no buffers never looks again."""
    parallel._assign_modules_buffers()


def store_of(group: Any) -> Any:
    return torch.distributed.distributed_c10d._get_process_group_store(group)


def never_compile(*kernels: Callable[..., object]) -> None:
    """Where Dynamo gives up on a function, it tries each Python frame below it, even those inside an op."""
    skip = eval_frame._FrameAction.SKIP
    for kernel in kernels:  # torch.compiler.disable would load the compiler, and slow every call.
        eval_frame.set_code_exec_strategy(kernel.__code__, eval_frame._FrameExecStrategy(skip, skip))


def constant_to_compiler(function: Function) -> Function:
    """Dynamo then calls it instead of tracing it. torch.compiler.assume_constant_result would load the compiler."""
    vars(function)["_dynamo_marked_constant"] = True
    return function


def prepare_compiler() -> bool:
    """For each trace of an op. Returns whether the trace is for torch.compile, so that this process will run it.

    It imports nothing unless PyTorch's compiler, which is slow to load, is in use.
    """
    if "torch._dynamo" not in sys.modules:
        return False
    from torch._dynamo import symbolic_convert
    from torch._inductor import config

    # The caches on disk hold traced derivatives, but their keys know an op only by name.
    # It takes an assignment, since PyTorch remembers its settings until there is one.
    names = "apply", "transform", "transform_at", "rotate_alm", "reorder"
    revisions = {f"torch.ops.healfft.{name}": _REVISION for name in names}
    config.unsafe_marked_cacheable_functions = config.unsafe_marked_cacheable_functions | revisions
    translator = getattr(symbolic_convert.tls, "current_tx", None)
    if translator is not None:
        _refuse_outer_dual_level(translator.output)
    return torch._guards.CompileContext.try_get() is not None and not torch.compiler.is_exporting()


def _refuse_outer_dual_level(graph: Any) -> None:
    """Dynamo cannot see that an input is dual. Generated kernels then skip its tangent, or leave a stale one."""
    from torch._dynamo import guards, source

    if getattr(graph.compiler_fn, "_compiler_name", None) in _BACKENDS_WITH_TANGENTS:
        return
    if graph.dual_level >= 0:
        raise RuntimeError(
            "healfft cannot be compiled inside a dual level that was opened outside the graph, since torch.compile "
            "loses the tangents of its inputs: compile torch.func.jvp of the function instead, without graph breaks"
        )
    # Otherwise a graph compiled earlier would be reused for dual tensors.
    graph.guards.add(source.GlobalStateSource().make_guard(guards.GuardBuilder.DUAL_LEVEL))
