"""What holds of every declared operator. A new one is covered as soon as it is declared."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.operator_calls import call_on, draw_call, module_of

from ircheck.choices import SeededChoices
from ircheck.inference import check
from ircheck.interpreter import interpret
from ircheck.ir.dims import ANY, substitute_dim
from ircheck.ir.dtypes import DTYPES, array, dtype_of
from ircheck.ir.errors import CheckError
from ircheck.ir.runs import NO_HOOKS, Budget, Exhausted, Returned
from ircheck.ir.types import TensorType, exposed_tensors
from ircheck.llvm import compile_module
from ircheck.ops import OPERATORS
from ircheck.ops.declaration import tensors_of
from ircheck.ops.hazards import HAZARDS
from ircheck.oracles.compare import run_difference
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import Bounds, bound_run
from ircheck.oracles.rounding import OutOfBound, replay_rounding

BUDGET = Budget(memory=1 << 18)
every_operator = pytest.mark.parametrize("name", OPERATORS)


def assert_sound(case, opt_level):
    module, args = case.module, case.args
    check(module)
    native = compile_module(module, opt_level)(args, BUDGET, NO_HOOKS, log_rounding=True)
    if native.outcome == Exhausted("memory"):
        assert not case.valid, f"{case} is not tiny"
        return
    replayed = replay_rounding(module, args, BUDGET, native.rounded)
    assert not isinstance(replayed, OutOfBound), f"{case}: {replayed.message}"
    assert run_difference(replayed, native) is None, str(case)
    if not isinstance(native.outcome, Returned):
        assert not case.valid, f"{case}: {native.outcome}"
        return

    for tensor, inferred in zip(tensors_of(native.result()), exposed_tensors(case.call.type), strict=True):
        assert dtype_of(tensor) == inferred.dtype, str(case)
        for size, dim in zip(tensor.shape, inferred.shape, strict=True):
            assert dim == ANY or substitute_dim(dim, case.sizes) == size, f"{case}: {inferred}"
    bounds = bound_run(module, args, BUDGET)
    assert isinstance(bounds, Bounds), f"{case}: {bounds}"
    assert bounds.outside(native) is None, str(case)
    assert hazards_met(module, args, BUDGET) <= HAZARDS.keys()


@every_operator
@settings(max_examples=2, derandomize=True, database=None, deadline=None)
@given(seed=st.integers(0, 2**32))
def test_llvm_agrees_with_the_reference_and_the_type_describes_the_result(name, seed):
    for dtype in OPERATORS[name].dtypes:
        choose = SeededChoices(f"{name} {dtype} {seed}")
        assert_sound(draw_call(choose, OPERATORS[name], dtype), opt_level=2 if choose.chance(0.02) else 0)


def usual_call(operator):
    pick = operator.pick(SeededChoices(0), TensorType((2, 3), operator.dtypes[-1]))
    return [wanted.type for wanted in pick.args], pick.attrs


def refusal(name, types, attrs):
    with pytest.raises(CheckError) as raised:
        call_on(name, types, attrs)
    assert raised.value.message.startswith(name + " ")
    return raised.value.message


@every_operator
def test_a_wrong_attribute_is_named(name):
    operator = OPERATORS[name]
    types, attrs = usual_call(operator)
    assert "has no attribute colour" in refusal(name, types, {**attrs, "colour": 1})
    for attribute in operator.attributes:
        if not attribute.kind.accepts("purple"):
            message = refusal(name, types, {**attrs, attribute.name: "purple"})
            assert f"needs {attribute.name} to be {attribute.kind.description}, got 'purple'" in message


@pytest.mark.parametrize("name", [name for name, each in OPERATORS.items() if set(DTYPES) - set(each.dtypes)])
def test_a_wrong_dtype_is_named(name):
    types, attrs = usual_call(OPERATORS[name])
    for dtype in sorted(set(DTYPES) - set(OPERATORS[name].dtypes)):
        wrong = [TensorType(each.shape, dtype) for each in types]
        assert f"does not take {dtype}; it takes " in refusal(name, wrong, attrs)


ODD_VALUES = (0, -1, 1, 7, -7, 2**62, -(2**63), 1e300, None, (), (0,), (-9,), (2**62, 2**62), (1, 1, 1, 1, 1))


@every_operator
def test_an_odd_rank_or_attribute_is_refused_by_name_or_else_runs_alike(name):
    operator = OPERATORS[name]
    types, attrs = usual_call(operator)
    variants = [
        (types, {**attrs, attribute.name: value})
        for attribute in operator.attributes
        for value in ODD_VALUES
        if attribute.kind.accepts(value)
    ]
    variants += [
        ([*types[:which], TensorType(shape, each.dtype), *types[which + 1 :]], attrs)
        for which, each in enumerate(types)
        for shape in ((), (2,), (1, 2, 1, 2, 1))
    ]
    for odd_types, odd_attrs in variants:
        try:
            params, call = call_on(name, odd_types, odd_attrs)
        except CheckError as error:
            assert error.message.startswith(name + " ")
            continue
        module = module_of(params, call, call.type)
        args = [array(np.ones(each.shape), each.dtype) for each in odd_types]
        native = compile_module(module)(args, BUDGET, NO_HOOKS, log_rounding=True)
        replayed = replay_rounding(module, args, BUDGET, native.rounded)
        assert not isinstance(replayed, OutOfBound), (odd_types, odd_attrs, replayed)
        assert run_difference(replayed, native) is None, (odd_types, odd_attrs)


MATRIX = TensorType((2, 3), "float32")


@pytest.mark.parametrize(
    ("name", "types", "attrs", "cause"),
    [
        ("sum", [MATRIX], {"axis": (2,)}, "has no axis 2 in a tensor of rank 2"),
        ("max", [MATRIX], {"axis": (0, -2)}, "names an axis twice in [0, -2]"),
        ("mean", [MATRIX], {"exclude": True}, "needs a list of axes to exclude"),
        ("argmax", [TensorType((0,), "int8")], {}, "needs the size of axis 0 to be at least 1, got 0"),
        ("variance", [MATRIX, TensorType((), "float32")], {}, "needs a mean of rank 2, like x, got rank 0"),
        ("full", [MATRIX], {"shape": (2,)}, "needs value to have rank 0"),
        ("zeros", [], {"shape": (-1,), "dtype": "int8"}, "has an impossible size"),
        ("cast", [MATRIX], {}, "needs the attribute dtype"),
        ("add", [MATRIX], {}, "takes 2 argument(s) (x, y), got 1"),
        ("add", [MATRIX, TensorType((), "int32")], {}, "needs operands of one dtype, got float32 and int32"),
        ("add", [MATRIX, TensorType((2,), "float32")], {}, "cannot broadcast a dimension of 3 with one of 2"),
        ("clip", [TensorType((), "uint8")], {"a_min": -1.0, "a_max": 1.0}, "needs a_min to fit uint8"),
        ("collapse_sum_like", [TensorType((3,), "float32"), MATRIX], {}, "cannot collapse rank 1 to rank 2"),
    ],
)
def test_a_refusal_gives_its_cause(name, types, attrs, cause):
    assert cause in refusal(name, types, attrs)


HUGE = 1 << 20


@pytest.mark.parametrize(
    ("name", "args", "attrs"),
    [
        ("zeros", [], {"shape": (HUGE, 64), "dtype": "float32"}),
        ("ones", [], {"shape": (2**61, 2**61, 0), "dtype": "int64"}),
        ("full", [array(1, "int8")], {"shape": (HUGE, HUGE)}),
        ("broadcast_to", [array(1, "int8")], {"shape": (HUGE, 64)}),
        ("tile", [array([1, 2], "int8")], {"reps": (HUGE, 64)}),
        ("add", [np.ones((4096, 1), "int32"), np.ones((1, 4096), "int32")], {}),
        ("arange", [array(n, "int64") for n in (-(2**63), 2**63 - 1, 1)], {"dtype": "int64"}),
        ("arange", [array(n, "float32") for n in (0, np.inf, 1)], {"dtype": "float32"}),
        ("dyn.zeros", [array([HUGE, 64], "int32")], {"dtype": "int8"}),
        ("dyn.zeros", [array([2**64 - 1] * 3, "uint64")], {"dtype": "float64"}),
        ("dyn.tile", [array([1, 2], "int8"), array([2**62, 4], "int64")], {}),
    ],
)
def test_a_result_beyond_the_memory_budget_is_refused_before_it_is_allocated(name, args, attrs):
    params, call = call_on(name, [TensorType(x.shape, dtype_of(x)) for x in args], attrs)
    module = module_of(params, call, call.type)
    assert compile_module(module)(args, BUDGET, NO_HOOKS).outcome == Exhausted("memory")
    tracemalloc.start()
    outcome = interpret(module, args, BUDGET).outcome
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome == Exhausted("memory")
    assert peak < BUDGET.memory
