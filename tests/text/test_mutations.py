"""Mutated case files give a checked module or a located error, and nothing else."""

import random
import re
from pathlib import Path

import pytest
from support.texts import assert_round_trips

from ircheck.generators import PROFILES, program_at
from ircheck.text import Case, CaseFile, SourceError, format_case_file, parse_case_file

TOKEN = re.compile(r'"[^"\n]*"|[%@]?\w+|\S')
STRAYS = [
    *'()[]{},;:=.?_-*"`\\\n\0é',
    *["/*", "*/", "/*:", "//", "%0", "%0 = 1;", "let", "fn", "match?", "ref", "None", "null", "-1", "0", "n"],
    *["1e999", "9" * 30, "nan", "[]", "{}", "()", "/*: [int8] */", "/*: _ */", "meta[VirtualDevice][0]"],
]


@pytest.fixture(scope="module")
def samples():
    texts = [path.read_text() for path in sorted((Path(__file__).parents[1] / "corpus").glob("*/*.rly"))]
    for index in range(40):
        program = program_at(0, index, PROFILES["small"])
        case_file = CaseFile(program.module, (Case(program.inputs[0]),))
        texts.append(format_case_file(case_file, inline_constants=index % 2 == 0))
    return texts + texts[-40:] * 4


def mutate(text, rng):
    tokens = list(TOKEN.finditer(text))
    code = [each for each in tokens if each.start() > text.find("#[version")]
    token = rng.choice(rng.choice([tokens, code or tokens, code or tokens]))
    alike = [each[0] for each in code if each[0][0] == token[0][0] or each[0].isalnum() == token[0].isalnum()]
    new = rng.choice(
        ["", token[0] * 2, rng.choice(STRAYS), token[0] + rng.choice(STRAYS), rng.choice(alike or [""])]
    )
    return text[: token.start()] + new + text[token.end() :] * (rng.random() > 0.02)


def outcome(text):
    try:
        module = parse_case_file(text).module
    except SourceError as error:
        lines = text.split("\n")
        assert 1 <= error.column <= len(lines[error.line - 1]) + 1
        assert (
            (error.line, error.column) != (1, 1)
            or not text.startswith("//")
            or "no function" in error.message
        )
        return "refused"
    assert_round_trips(module)
    return "read"


@pytest.mark.parametrize("seed", range(3))
def test_mutated_text_gives_a_module_or_a_located_error(samples, seed):
    rng = random.Random(seed)
    assert {outcome(mutate(rng.choice(samples), rng)) for _ in range(300)} == {"read", "refused"}
