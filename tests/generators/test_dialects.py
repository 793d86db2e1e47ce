"""A format narrows the generator by declaration alone."""

import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ircheck import generators
from ircheck.generators import DEFAULT, PROFILES, Profile, program_at
from ircheck.inference import check
from ircheck.ir import nodes as n
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.errors import InputError
from ircheck.ir.traverse import walk
from ircheck.ir.types import DataType, FuncType, RefType, inner_types, walk_type
from ircheck.targets.dialect import NATIVE, Dialect
from ircheck.targets.interface import Support

FIRST_ORDER = Support(features={"if", "tuple", "global", "recursion", "dynamic_shape", "named_dim"})


def modules(dialect, count=60):
    made = [program_at(0, index, Profile(swarm=False).within(dialect)).module for index in range(count)]
    for module in made:
        check(module)
    return made


def nodes(dialect, kind):
    functions = [function for module in modules(dialect) for function in module.functions.values()]
    return [node for function in functions for node in walk(function) if isinstance(node, kind)]


def last_steps(expr):
    if isinstance(expr, n.Block):
        return last_steps(expr.result)
    if isinstance(expr, n.If):
        return last_steps(expr.then) + last_steps(expr.otherwise)
    if isinstance(expr, n.Match):
        return [step for clause in expr.clauses for step in last_steps(clause.body)]
    return [expr]


def recursions(module):
    """For each use of a function that is not yet complete, whether it is its own last step."""
    complete = set()
    for name, function in module.functions.items():
        last = [each.callee for each in last_steps(function.body) if isinstance(each, n.Call)]
        for node in walk(function):
            if isinstance(node, n.Global) and node.name not in complete:
                yield node.name == name and any(node is each for each in last)
            for binding in node.bindings if isinstance(node, n.Block) else ():
                if isinstance(binding.value, n.Function):
                    calls = [each for each in last_steps(binding.value.body) if isinstance(each, n.Call)]
                    if uses := sum(each is binding.var for each in walk(binding.value)):
                        yield uses == sum(each.callee is binding.var for each in calls)
        complete.add(name)


@pytest.mark.parametrize("support", [FIRST_ORDER, Support()])
@pytest.mark.parametrize("loops_only", [True, False])
def test_recursion_is_all_loops_only_if_declared(support, loops_only):
    dialect = Dialect("mine", support, loops_only=loops_only)
    found = [each for module in modules(dialect) for each in recursions(module)]
    assert len(found) > 20
    assert all(found) == loops_only


def test_without_closures_a_function_is_only_ever_called():
    found = nodes(Dialect("mine", FIRST_ORDER), n.Global | n.Call)
    calls = [each for each in found if isinstance(each, n.Call)]
    assert all(isinstance(each.callee, n.Global) for each in calls)
    assert len(found) == 2 * len(calls) > 0


@pytest.mark.parametrize("kind", [RefType, FuncType, DataType])
def test_a_refused_type_is_in_no_signature(kind):
    def spelled(dialect):
        signatures = [each.type for each in nodes(dialect, n.Function)]
        return any(isinstance(p, kind) for s in signatures for t in inner_types(s) for p in walk_type(t))

    assert spelled(NATIVE)
    assert not spelled(Dialect("mine", allows_type=lambda type_: not isinstance(type_, kind)))


@pytest.mark.parametrize("graph_patterns", [False, True])
def test_a_refused_call_is_not_made(graph_patterns):
    def axes(dialect):
        return {each.attrs["axes"] is None for each in nodes(dialect, n.OpCall) if each.op == "transpose"}

    def spells_its_axes(call):
        return call.op != "transpose" or call.attrs["axes"] is not None

    free = Dialect("mine", Support(operators={"transpose", "add"}), graph_patterns=graph_patterns)
    assert axes(free) == {True, False}
    assert axes(replace(free, allows_call=spells_its_axes)) == {False}


def test_tamed_constants_are_finite():
    def finite(dialect):
        floats = [each.value for each in nodes(dialect, n.Constant) if each.value.dtype.name in FLOATS]
        return all(np.isfinite(each.astype("float64")).all() for each in floats)

    assert not finite(Dialect("mine", FIRST_ORDER))
    assert finite(Dialect("mine", FIRST_ORDER, defined_edges=(), tames_constants=True))


def test_a_profile_within_a_dialect_keeps_its_own_limits():
    relax = PROFILES["relax"]
    assert DEFAULT.within(relax.dialect) == relax == relax.within(NATIVE)
    narrowed = PROFILES["control"].within(relax.dialect)
    assert narrowed.support == PROFILES["control"].support & relax.support


def test_a_misspelt_name_in_a_dialect_is_refused():
    with pytest.raises(InputError, match="no feature is called tuples"):
        PROFILES["tensor"].within(Dialect("mine", Support(features={"tuples"})))


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_can_go_to_a_worker(name):
    assert pickle.loads(pickle.dumps(PROFILES[name])) in {PROFILES[name]}


def test_json_names_the_dialect():
    narrow = PROFILES["relax"].narrowed_to(Support(dtypes={"int8", "bool"}))
    stored = json.loads(json.dumps(narrow.to_json()))
    assert (stored["dialect"], stored["support"]["dtypes"]) == ("relax", ["bool", "int8"])
    assert DEFAULT.to_json()["dialect"] is None


def test_dialects_are_loaded_on_demand_and_without_their_compilers():
    script = """
import sys
from ircheck import generators
from ircheck.generators import PROFILES, program_at
program_at(0, 0, PROFILES["small"])
assert not [name for name in sys.modules if name.startswith("ircheck.targets.rela")]
for profile in PROFILES.values():
    program_at(0, 0, profile)
assert "tvm" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_generators_name_no_compiler():
    sources = Path(generators.__file__).parent.rglob("*.py")
    assert not [each for each in sources if re.search(r"(?i)\b(rela[xy]|tvm)\b", each.read_text("utf-8"))]
