import pytest
from support.texts import assert_round_trips, main, refusal, result

from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.text import parse, parse_file, to_text
from ircheck.text.limits import MAX_FILE_BYTES, MAX_NESTING


def test_a_chain_of_10_000_graph_bindings_becomes_as_many_lets_and_prints():
    chain = "".join(f"%{i + 1} = abs(%{i});\n" for i in range(9_999))
    module = parse(main(f"%0 = %x; {chain} %9999"))
    assert len(module.main.body.bindings) == 10_000
    assert structurally_equal(parse(to_text(module)), module)


@pytest.mark.parametrize(("before", "after"), [("abs(", ")"), ("if (True) { 1 } else { ", "}"), ("", " + 1")])
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(before, after):
    def nested(depth):
        return main(before * depth + "%x" + after * depth)

    assert_round_trips(parse(nested(MAX_NESTING)))
    assert int(result(nested(MAX_NESTING), 1)) > 0
    assert "limit of 1000 levels" in refusal(nested(MAX_NESTING + 1)).message


@pytest.mark.parametrize(
    "text",
    [
        main("(" * 1_000_000),
        main("1", "%f: " + "fn () -> " * 2_000 + "int32"),
        main("match (1) { " + "(" * 2_000 + "_" + ")" * 2_000 + " => 1 }"),
        main("sum(%x, axis=" + "[" * 2_000 + "]" * 2_000 + ")"),
        main("%0 = 1;" + "".join(f"%{i + 1} = fn () {{ %{i}; 1 }};" for i in range(1_100)) + "%1100"),
        main("1", "%v: Tensor[(" + " * ".join(["(a + b + c + 1)"] * 99) + "), int32]"),
        main('tensor([], shape=[99999, 99999, 0], dtype="int8")'),
        main("9" * 5_000),
    ],
    ids=["brackets", "type", "pattern", "attribute", "graph", "dimension", "tensor", "number"],
)
def test_what_is_too_large_is_refused_with_the_limit(text):
    error = refusal(text)
    assert "limit of" in error.message
    assert len(str(error)) < 1_000


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with (tmp_path / "huge.rly").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        parse_file(tmp_path / "huge.rly")
