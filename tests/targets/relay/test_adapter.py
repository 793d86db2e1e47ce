"""The parts of the adapter that need no TVM."""

import sys

import pytest
from support.command import TESTS

from ircheck.campaign.findings.known import read_known
from ircheck.choices import SeededChoices
from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.kit.remote import RemoteError
from ircheck.targets.relay.errors import explain
from ircheck.targets.relay.format import load
from ircheck.targets.relay.passes import LISTINGS, draw_plans
from ircheck.targets.relay.reading import read_module, read_value
from ircheck.targets.relay.writing import write_module
from ircheck.text import format_value, parse

STACK = "Traceback (most recent call last):\n  0: tvm::relay::Visit(0x55d2)\n"


@pytest.mark.parametrize(
    ("message", "output", "cause"),
    [
        (
            STACK + '  File "/tvm/src/ir/module.cc", line 303\nInternalError: no definition of {name}',
            "",
            "module.cc:303",
        ),
        (
            STACK + '  File "/tvm/object.h", line 9\nInternalError: Check failed: (a) is false: Bad %{name}',
            "",
            "object.h:9 Bad",
        ),
        (STACK + "TVMError: Assert fail: fused_{name}.p0 is null", "", "Assert fail is null"),
        ("Assert fail: not T.isnullptr({name}), it is null", "", "Assert fail not T.isnullptr it is null"),
        ("Assert fail: not T.isnullptr({name}0), it is null", "", "Assert fail not T.isnullptr it is null"),
        ("Assert fail: T.{name}(n) == 1, Argument p0 is bad", "", "Assert fail Argument is bad"),
        (
            "Assert fail: n == 1, Argument {name}0.shape[0] has an unsatisfied constraint: 1 == {name}[0]",
            "",
            "Assert fail Argument has an unsatisfied constraint",
        ),
        (
            '  File "diagnostic.cc", line 132\nDiagnosticError: one or more error diagnostics were emitted',
            "[10:00:00] a warning\nerror: the type `{name}` is wrong\n --> from_string:2:16",
            "the type is wrong",
        ),
    ],
)
def test_a_cause_does_not_vary_with_the_program(message, output, cause):
    for name in ("first", "second"):
        fault = explain(RemoteError("TVMError", message.format(name=name), output.format(name=name)))
        assert (fault.kind, fault.cause) == ("crash", cause)


@pytest.mark.parametrize(
    "message", ["Do not have a default for relay.RefRead", "Unsupported data/kernel layout: NWC, WIO"]
)
def test_a_missing_feature_is_no_fault(message):
    error = RemoteError("TVMError", f"{STACK}TVMError: {message}", "")
    assert isinstance(explain(error), Unsupported)


def test_floats_come_back_with_all_their_digits():
    printed = """def @main() {
      %0 = clip(-1.23457e+08f/*=-123456792.0*/, a_min=0.123457f, a_max=2f)/*a_min=0.1234567*//*a_max=2.0*/;
      (%0, 0.333333f64/*=0.3333333333333333*/)
    }"""
    exact = "def @main() { %0 = clip(-123456792f, a_min=0.1234567f, a_max=2f); (%0, 0.3333333333333333f64) }"
    assert structurally_equal(read_module(printed), parse(exact))


def test_the_type_tells_a_tuple_from_a_data_value():
    module = parse("type T { A, B(int8) } def @main(%x: (T, ())) { %x }")
    seven = {"dtype": "int8", "shape": [], "data": [7]}

    def read(tag):
        given = {"tag": 0, "fields": [{"tag": tag, "fields": [seven]}, {"tag": 0, "fields": []}]}
        return read_value(given, module.main.result_type, module)

    assert format_value(read(0x7C000001)) == "(B(7i8), ())"
    for tag in (0, 2):
        with pytest.raises(Fault):
            read(tag)


@pytest.mark.parametrize(
    "text",
    [
        "def @main(%x: Tensor[(n), int32]) { %x }",
        "def @main() { ref(1) }",
        "def @main(%x: int32) { debug(%x) }",
        "def @main(%x: int32) { dataflow { let %y = %x; output %y; } %y }",
    ],
)
def test_what_relay_cannot_say_is_declined(text):
    with pytest.raises(Unsupported):
        write_module(parse(text))


def test_a_subject_whose_type_argument_hides_in_a_later_field_is_annotated():
    module = parse((TESTS / "corpus/regressions/type_argument_in_a_later_field.rly").read_text())
    assert "let %subject: T[int32] =" in write_module(module)


def test_plans_reach_every_target_and_keep_to_the_allowed_passes():
    allowed = tuple(name for name in LISTINGS if name != "relay.PartialEvaluate")
    plans = [plan for seed in range(200) for plan in draw_plans(SeededChoices(seed), "relay", allowed)]
    assert {plan.targets for plan in plans} == {("relay-import",), ("relay-interp",), ("relay-vm",)}
    assert {name for plan in plans for name in plan.passes} == set(allowed)
    assert [plan.targets for plan in draw_plans(SeededChoices(0), "relay-vm", ())] == [("relay-vm",)]


def test_every_report_is_a_known_finding():
    folder = TESTS.parent / "reports" / "tvm"
    listed = (folder / "known-relay.toml").read_text()
    assert read_known([folder / "known-relay.toml"])
    assert [each.name for each in folder.glob("relay/*.py") if f'"relay/{each.name}"' not in listed] == []


@pytest.mark.parametrize(
    ("python", "cause"),
    [("", "environment of its own"), ("no/such/python", "cannot run"), (sys.executable, "cannot load TVM")],
    ids=["unset", "missing", "no Relay"],
)
def test_without_an_environment_it_says_how_to_get_one(python, cause, monkeypatch, tmp_path):
    # As today's TVM is: there, but with no Relay.
    (tmp_path / "tvm.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("IRCHECK_RELAY_PYTHON", python)
    with pytest.raises(InputError, match=f"(?s){cause}.*pip install.*--relay-python"):
        load()
