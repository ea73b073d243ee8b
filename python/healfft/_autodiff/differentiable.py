"""All the functions that healfft.jax and healfft.torch share."""

from typing import Generic

from .fields import Fields
from .lensing import Lensing
from .library import In, Out
from .pixels import Orderings
from .rotation import Rotations
from .transforms import Transforms


class Differentiable(
    Rotations[Out], Transforms[In, Out], Orderings[In, Out], Fields[In, Out], Lensing[In, Out], Generic[In, Out]
):
    """A subclass supplies the members of Framework, and its package exports the public methods of one instance."""
