import random

import pytest

from ircheck.generators import PROFILES, Profile, program_at
from ircheck.inference import check
from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.errors import InputError
from ircheck.ir.traverse import walk, written_types
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType, TupleType, walk_type
from ircheck.ops import OPERATORS
from ircheck.targets.interface import FEATURES, Support
from ircheck.text import prelude

KINDS = {
    n.If: "if",
    n.Match: "match",
    n.Construct: "match",
    n.ConstructorRef: "closure",
    n.Global: "global",
    n.RefNew: "ref",
    n.RefRead: "ref",
    n.RefWrite: "ref",
}


def used_by(module):
    features, operators, dtypes = set(), set(), set()
    types = [field for each in module.constructors().values() for field in each.fields]
    for name, function in module.functions.items():
        if name in prelude().functions:
            features.add("prelude")
        for node in walk(function):
            types += [type_of(node), *written_types(node)]
            features.add(KINDS.get(type(node)))
            if isinstance(node, n.OpCall):
                operators.add(node.op)
                features.add({"debug": "debug", "on_device": "device"}.get(node.op))
            if isinstance(node, n.Function):
                features.add("closure" if node is not function else None)
                features.add("polymorphism" if node.type_params else None)
                features.add("attributes" if node.pure or node.private or node.attrs else None)
                calls = {each.name for each in walk(node.body) if isinstance(each, n.Global)}
                features.add("recursion" if node is function and name in calls else None)
            for binding in node.bindings if isinstance(node, n.Block) else ():
                features.add("dataflow" if binding.flow is not n.Flow.PLAIN else None)
                features.add("recursion" if binding.var in walk(binding.value) else None)
    for inner in (inner for each in types for inner in walk_type(each)):
        features.add("tuple" if isinstance(inner, TupleType) and inner.fields else None)
        features.add("ref" if isinstance(inner, RefType) else None)
        if isinstance(inner, TensorType):
            dtypes.add(inner.dtype)
            for dim in inner.shape:
                features.add(None if isinstance(dim, int) else "dynamic_shape" if dim == ANY else "named_dim")
    return Support(frozenset(features - {None}), frozenset(operators), frozenset(dtypes))


def random_support(source):
    def some(names):
        share = source.choice([0.15, 0.5, 0.85, 1])
        return frozenset(name for name in names if source.random() < share)

    return Support(some(FEATURES), some(OPERATORS) | {"copy"}, some(DTYPES) | {source.choice(DTYPES)})


def assert_within(support, seed, count):
    for index in range(count):
        module = program_at(seed, index, Profile(support=support, swarm=False)).module
        check(module)
        used = used_by(module)
        assert used & support == used


@pytest.mark.parametrize("seed", range(10))
def test_any_support_is_respected(seed):
    source = random.Random(seed)
    for _ in range(12):
        assert_within(random_support(source), source.randrange(1000), 4)


@pytest.mark.parametrize("feature", FEATURES)
def test_each_feature_can_be_turned_off(feature):
    assert_within(Support(features=frozenset(FEATURES) - {feature}), 0, 20)


def test_nothing_at_all_still_gives_programs():
    assert_within(Support(frozenset(), frozenset(), frozenset({"float16"})), 0, 10)


def test_the_default_profile_uses_every_feature_that_shows_in_the_text():
    used = [used_by(program_at(0, index).module).features for index in range(200)]
    assert frozenset().union(*used) == set(FEATURES) - {"trap"}


def test_narrowing_keeps_what_both_allow_and_refuses_a_misspelt_name():
    profile = Profile(size=9, support=Support(dtypes={"int8", "int32"}))
    assert profile.narrowed_to(Support(dtypes={"int32", "bool"})) == Profile(9, Support(dtypes={"int32"}))
    with pytest.raises(InputError, match="no dtype is called int23"):
        profile.narrowed_to(Support(dtypes={"int32", "int23"}))


def test_the_relay_profile_has_no_extension():
    for index in range(60):
        used = used_by(program_at(0, index, PROFILES["relay"]).module)
        assert used.features.isdisjoint({"named_dim", "dataflow", "attributes"})
        assert "bfloat16" not in used.dtypes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"support": Support(features=frozenset({"closures"}))}, "no feature is called closures.*closure"),
        (
            {"support": Support(operators=frozenset({"nn.conv2"}))},
            "no operator is called nn.conv2.*nn.conv2d",
        ),
        ({"support": Support(dtypes=frozenset({"float"}))}, "no dtype is called float"),
        ({"support": Support(dtypes=frozenset())}, "at least one dtype"),
        ({"support": Support(None, frozenset({"exp"}), frozenset({"int8"}))}, "exp takes int8"),
        ({"size": 0}, "size to be at least 1"),
        ({"inputs": 0}, "inputs to be at least 1"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        Profile(**options)
