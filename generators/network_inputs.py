"""Inputs for a neural network. On others it saturates, and rounding explains any result."""

from collections.abc import Iterator, Sequence

import numpy as np

from ircheck.ir.dtypes import FLOATS, dtype_of
from ircheck.ir.values import Value

# A program with no larger float tensor is taken for no network.
_SMALL = 64


def network_inputs(inputs: Sequence[tuple[Value, ...]]) -> list[tuple[Value, ...]]:
    """The largest of `inputs` twice, scaled as weights are. The second has no negative variance."""
    sizes = [max(_float_sizes(args), default=0) for args in inputs]
    if max(sizes) <= _SMALL:
        return []
    random = np.random.RandomState(0)

    def scaled(value: Value, least_in_vector: float) -> Value:
        if isinstance(value, tuple):
            return tuple([scaled(each, least_in_vector) for each in value])
        if not isinstance(value, np.ndarray) or dtype_of(value) not in FLOATS or not value.size:
            return value
        # For a square matrix this is the usual root of the number of terms in each sum.
        drawn = random.uniform(-1 if value.ndim > 1 else least_in_vector, 1, value.shape) / value.size**0.25
        return np.asarray(drawn).astype(value.dtype)

    largest = inputs[sizes.index(max(sizes))]
    return [tuple([scaled(each, least) for each in largest]) for least in (-1, 0.1)]


def _float_sizes(value: Value) -> Iterator[int]:
    if isinstance(value, tuple):
        for each in value:
            yield from _float_sizes(each)
    elif isinstance(value, np.ndarray) and dtype_of(value) in FLOATS:
        yield value.size
