"""Programs for z3: every binary operator on parameters and small literals, as rewrite rules match them.

Ordinary programs hold few such calls, and their operands can seldom take every value.
"""

import numpy as np

from ircheck.choices import Choices
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.profile import Profile
from ircheck.generators.program import Program
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import DTYPES, FLOATS, NUMPY_DTYPE
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS, call
from ircheck.targets.dialect import NATIVE

# None stands for a second parameter.
_LITERALS = (None, 0, 1, None, 0, 1, 2, -1)
_COMMONEST = ("int32", "float32")


def peephole_program(choose: Choices, profile: Profile) -> Program | None:
    """None if the profile leaves too little to make one of, or keeps to another dialect than ours."""
    features = profile.support.features
    accepts = profile.operator_dtypes()
    binary = {name: each for name, each in accepts.items() if OPERATORS[name].family == "binary"}
    dtypes = sorted({dtype for accepted in binary.values() for dtype in accepted})
    if not dtypes or profile.dialect != NATIVE or (features is not None and "tuple" not in features):
        return None
    dtype = choose.one_of([each for each in (*dtypes, *_COMMONEST * 4) if each in dtypes])
    x, y = (n.Var(name, TensorType((), dtype)) for name in "xy")
    number = choose.one_of(_LITERALS)
    other = y if number is None else n.Constant(np.array(number).astype(NUMPY_DTYPE[dtype]))
    calls = []
    for name in (name for name, accepted in binary.items() if dtype in accepted):
        divides = dtype not in FLOATS and ("divide" in name or "mod" in name)
        # One trap would make the whole program say nothing.
        if number or not divides:
            calls.append(call(name, x, other))
        if number is not None and not divides:
            calls.append(call(name, other, x))
    allowed = profile.support.dtypes or DTYPES
    body = n.Tuple(tuple([each for each in calls if str(each.type) in allowed]))
    module = n.Module({"main": n.Function((x, y), body, type_of(body))})
    return Program(module, generate_inputs(choose, module, profile.inputs))
