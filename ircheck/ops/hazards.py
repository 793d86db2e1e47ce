"""Hazards: things that have one meaning here, but that another compiler may leave undefined.

An operator names those that a call meets, and a target lists those that it must not be blamed for.
"""

HAZARDS: dict[str, str] = {}


def _hazard(name: str, description: str) -> str:
    HAZARDS[name] = description
    return name


WIDE_OVERFLOW = _hazard("wide-overflow", "Arithmetic on 32- or 64-bit integers wrapped.")
DIVISION_OVERFLOW = _hazard("division-overflow", "The least integer was divided by -1.")
SHIFT_RANGE = _hazard("shift-range", "A shift was by a negative amount, or by the width or more.")
CAST_RANGE = _hazard("cast-range", "A number became an integer of a dtype that cannot hold it.")
DOUBLE_TO_HALF = _hazard("double-to-half", "A float64 became a 16-bit float.")
NAN_ORDER = _hazard("nan-order", "A NaN was ordered, as by maximum, sort, sign or clip.")
NAN_NOT_EQUAL = _hazard("nan-not-equal", "A NaN was tested for being unequal to something, or non-zero.")
REDUCTION_LIMIT = _hazard("reduction-limit", "No element of a maximum or minimum beat the dtype's limit.")
NON_FINITE = _hazard("non-finite", "An operator took or gave an infinity or a NaN.")
ZERO_SIGN = _hazard("zero-sign", "The sign of a zero decided more than the sign of another zero.")
UNROUNDED = _hazard("unrounded", "An operator gave a bfloat16, which fused code may leave unrounded.")
UNCHECKED_READ = _hazard("unchecked-read", "An index or a count reached outside a tensor, or into padding.")
UNREAD_INDEX = _hazard("unread-index", "An index was out of range, but the result was empty.")
REPEATED_INDEX = _hazard("repeated-index", "A scatter wrote to one element twice.")
UNCHECKED_SHAPE = _hazard("unchecked-shape", "Run-time sizes did not suit an operator that trusts them.")
ARANGE_LENGTH = _hazard("arange-length", "An arange stepped away from its stop, or had fractional operands.")
REDUCTION_AXES = _hazard("reduction-axes", "A reduction was over an empty list of axes.")
DYNAMIC_RESULT = _hazard("dynamic-result", "An operator that may need static sizes had a `?` in its result.")
HIDDEN_BROADCAST = _hazard("hidden-broadcast", "A size that only the run knows was 1, and was stretched.")
EMPTY_REDUCTION = _hazard("empty-reduction", "An element of a result was reduced from no elements.")
EMPTY_EXTREME = _hazard("empty-extreme", "A maximum or a minimum was taken of no elements.")
EMPTY_INFERENCE = _hazard("empty-inference", "A reshape inferred a size beside a 0 that it copied.")
QUANTIZED_HALF = _hazard("quantized-half", "A number was quantized from halfway between two steps.")

# Ordinary arithmetic settles these, so a user's pass may ignore them only if it says so.
ARITHMETIC = frozenset({NON_FINITE, WIDE_OVERFLOW, ZERO_SIGN})
