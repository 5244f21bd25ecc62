"""What every source of embeddings has in common."""

import math
from array import array
from collections.abc import Sequence
from typing import Protocol, TypeAlias

from memfiles.errors import MemfilesError

Vector: TypeAlias = "array[float]"


class ModelError(MemfilesError):
    code = "model"


class SlowError(ModelError):
    """No answer came in the time allowed."""


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Vectors can be compared only if they were made under the same identity."""

    @property
    def served(self) -> bool:
        """Whether texts leave this process."""

    @property
    def on_this_machine(self) -> bool: ...

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        """A vector of length 1 for each text, or a ModelError. A server has `seconds` for all of them."""


def unit(values: object) -> Vector:
    """Raises ValueError for anything but a list of numbers that has a direction."""
    if not isinstance(values, list) or not {type(value) for value in values} <= {int, float}:
        raise ValueError("not a list of numbers")
    try:
        length = math.hypot(*values)
    except OverflowError:
        length = math.inf
    if not 0 < length < math.inf:
        raise ValueError("empty, zero or not finite")
    return array("f", [value / length for value in values])
