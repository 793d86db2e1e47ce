import cProfile
import pstats
from dataclasses import replace

import pytest

from ircheck import ir
from ircheck.inference import check, settle_claims
from ircheck.text import parse

PURE = "(%x: int32, Pure=True) -> int32"


def global_chain(length):
    links = [f"def @f{i + 1}{PURE} {{ @f{i}(%x) }}" for i in range(length)]
    return "\n".join(links) + f"def @main{PURE} {{ @f{length}(%x) }}"


def local_chain(length):
    links = [f"let %f{i + 1} = fn {PURE} {{ %f{i}(%x) }};" for i in range(length)]
    return f"def @main{PURE} {{ let %f0 = @f0; {' '.join(links)} %f{length}(%x) }}"


def with_impure_first_link(text):
    module = parse(f"def @f0{PURE} {{ %x }}" + text)
    return replace(module, functions={**module.functions, "f0": replace(module.functions["f0"], pure=False)})


def calls_to_settle(module):
    with cProfile.Profile() as profile:
        settled = settle_claims(module)
    check(settled)
    assert not settled.main.pure
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("chain", [global_chain, local_chain])
def test_a_chain_of_functions_loses_its_purity_with_linear_work(chain):
    short, long = (calls_to_settle(with_impure_first_link(chain(length))) for length in (120, 1200))
    assert long < 11 * short


def test_only_the_callers_of_an_impure_function_lose_their_claims():
    settled = settle_claims(
        with_impure_first_link(f"""
        def @ping{PURE} {{ @pong(@f0(%x)) }}
        def @pong{PURE} {{ @ping(@leaf(%x)) }}
        def @leaf{PURE} {{ %x }}
        def @holder{PURE} {{ let %unused = fn {PURE} {{ @pong(%x) }}; %x }}
        def @main(%x: int32) {{ dataflow {{ let %a = @leaf(%x); let %b = @pong(%a); output %b; }} %b }}""")
    )
    check(settled)
    assert {name for name, each in settled.functions.items() if each.pure} == {"leaf", "holder"}
    assert [each.flow for each in settled.main.body.bindings] == [ir.Flow.OUTPUT, ir.Flow.PLAIN]
