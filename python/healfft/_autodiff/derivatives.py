"""Derivatives, for JAX's and PyTorch's arrays alike. An operator with an adjoint is linear in its input; a Rule gives
any other derivative that it has."""

from collections.abc import Sequence
from typing import Any

from .._arrays.spaces import Array
from .fields import FactorRule, MixtureRule, SpectraRule
from .library import Framework
from .moving_points import DeflectionRule, LensRule, PositionRule
from .operators import Call, Operator
from .rotation import AngleRule
from .rule import Rule, total

RULES: dict[str, type[Rule]] = {
    "inverse_at": PositionRule,
    "lens": LensRule,
    "deflect_derivative": DeflectionRule,
    "rotate_alm_indirect": AngleRule,
    "cross_spectra": SpectraRule,
    "mix_fields": MixtureRule,
    "factor_covariance": FactorRule,
}


def refusal(framework: Framework[Any], call: Call, operator: Operator) -> str | None:
    """Why the constants have no derivatives, or None if they have."""
    if call.name in RULES or not operator.constants:
        return None
    return (
        f"healfft does not differentiate {call.name} with respect to {operator.constants[0][0]}: "
        f"hold them fixed with {framework.stop_gradient}"
    )


def rule_applies(call: Call, operator: Operator, varies: Sequence[bool]) -> bool:
    """`varies` is for the input and each constant."""
    return call.name in RULES and any(varies[operator.adjoint is not None :])


def tangent(
    framework: Framework[Any],
    call: Call,
    operator: Operator,
    arrays: Sequence[Array],
    tangents: Sequence[Array],
    result: Array,
) -> Array:
    """That of the result, from those of the input and the constants. None stands for zero."""
    varies, linear, rest = [each is not None for each in tangents], None, None
    if any(varies[1:]) and (reason := refusal(framework, call, operator)):
        raise NotImplementedError(reason)
    if varies[0] and operator.adjoint is not None:
        linear = framework.bind(call, tangents[0], *arrays[1:])
    if rule_applies(call, operator, varies):
        rest = RULES[call.name](framework, call, arrays, lambda: result).tangent(tangents)
    else:
        assert not varies[0] or linear is not None or operator.target.dtype.kind == "i"
    return total(linear, rest)
