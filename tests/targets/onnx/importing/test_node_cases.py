"""ONNX's own tests of single operators, which the onnx package generates."""

import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.runs import DEFAULT_BUDGET, Returned, Run
from ircheck.oracles.intervals import Undecided, bound_run
from ircheck.targets.interface import Unsupported
from ircheck.targets.onnx.importing import from_onnx, refusal

OUR_TYPES = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in NUMPY_DTYPE.values()}


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        every = load_model_tests(kind="node")
    return [
        case
        for case in every
        if {each.type.tensor_type.elem_type for each in (*case.model.graph.input, *case.model.graph.output)}
        <= OUR_TYPES
    ]


def arrays(values):
    read = [onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v for v in values]
    return tuple(np.asarray(each, order="C") for each in read)


def is_close(actual, expected, case):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if actual.dtype.kind in "biu":
        return np.array_equal(actual, expected)
    # ONNX's own runner allows bfloat16 two of its last places.
    rtol = max(case.rtol, 2**-6) if actual.dtype.name == "bfloat16" else case.rtol
    return np.allclose(actual.astype(float), expected.astype(float), rtol, case.atol, equal_nan=True)


def verdict(module, case):
    """Some cases ask for more than their own graph's rounding allows. Our error intervals judge those."""
    ((args, expected),) = [map(arrays, pair) for pair in case.data_sets]
    result = interpret(module, args).result()
    results = result if isinstance(result, tuple) else (result,)
    if all(is_close(*pair, case) for pair in zip(results, expected, strict=True)):
        return "expected"
    bounds = bound_run(module, args, DEFAULT_BUDGET)
    claimed = Run(Returned(expected if len(expected) > 1 else expected[0]))
    return "wrong" if isinstance(bounds, Undecided) or bounds.outside(claimed) else "rounding"


def test_each_case_gives_its_outputs_or_is_refused_by_name(cases):
    found = {"expected": [], "rounding": [], "wrong": []}
    for case in cases:
        try:
            module = from_onnx(case.model)
        except Unsupported as error:
            assert any(node.op_type in refusal(error) for node in case.model.graph.node), case.name
            continue
        check(module)
        found[verdict(module, case)].append(case.name)
    assert found["wrong"] == []
    assert len(found["rounding"]) <= 20, found["rounding"]
    assert len(found["expected"]) >= 1840


def test_a_wrong_import_is_told_from_rounding(cases):
    by_name = {case.name: case for case in cases}
    assert verdict(from_onnx(by_name["test_sub"].model), by_name["test_add"]) == "wrong"
