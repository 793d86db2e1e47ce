import numpy as np
import pytest

from ircheck import parse
from ircheck.interpreter import interpret
from ircheck.ir.runs import DEFAULT_BUDGET
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive
from ircheck.targets import Target
from ircheck.targets.kit import returning

X = np.float32([-40, 0.3])


def judged(body, run, **traits):
    module = parse(f"def @main(%x: Tensor[(2), float32]) {{ {body} }}")
    reference = Reference(module, (X,), DEFAULT_BUDGET, interpret(module, (X,)))
    return type(check_target(reference, Target("fast", None, **traits), returning(run)))


def fast_sigmoid(x):
    return np.where(x < -18, 0, 1 / (1 + np.exp(-x)))


@pytest.mark.parametrize(
    ("body", "run"),
    [
        ("sigmoid(%x)", fast_sigmoid),
        ("(%x, %x, sigmoid(%x))", lambda x: (x, x.copy(), fast_sigmoid(x))),
        ("sqrt(sigmoid(%x))", lambda x: np.sqrt(fast_sigmoid(x))),
        ('cast(sigmoid(%x), dtype="bool")', lambda x: fast_sigmoid(x) != 0),
    ],
)
def test_an_absolutely_accurate_kernel_is_inconclusive_only_for_an_approximate_target(body, run):
    assert judged(body, run) is Disagree
    assert judged(body, run, approximate=True) is Inconclusive


@pytest.mark.parametrize(
    ("body", "run"),
    [
        ("sigmoid(%x)", lambda x: fast_sigmoid(x) + np.float32(1e-4)),
        ("sigmoid(%x)", lambda x: fast_sigmoid(x)[:1]),
        ("%x * 1e-9f", lambda x: x * 0),
        ("sigmoid(%x) > 0.25f", lambda x: x < 0),
    ],
)
def test_a_real_error_is_still_found(body, run):
    assert judged(body, run, approximate=True) is Disagree


def test_a_hazard_excuses_a_contained_targets_error_and_hides_no_agreement():
    traits = {"contained": True, "undefined": {"non-finite"}}
    assert judged("log(%x)", lambda x: 1 / 0, **traits) is Inconclusive
    assert judged("log(%x)", lambda x: np.float32([np.nan, -1.2039729]), **traits) is Agree
    with pytest.raises(ZeroDivisionError):
        judged("exp(%x)", lambda x: 1 / 0, **traits)
