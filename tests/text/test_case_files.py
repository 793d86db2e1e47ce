import json
import math

import pytest
from support.texts import LIST

from ircheck import ir
from ircheck.ir.errors import InputError
from ircheck.text import (
    Case,
    CaseFile,
    SourceError,
    dump_json,
    format_case_file,
    format_value,
    load_json,
    parse,
    parse_case_file,
    read_case_file,
    value_from_json,
    value_to_json,
)

ONE = '{"dtype": "int32", "shape": [], "data": [1]}'
PROGRAM = '#[version = "0.0.5"]\ndef @main(%x: int32) -> int32 {\n  %x\n}\n'
CLEAN = f"""// Trouvé ici.
// format: 1
// replay: {{"passes": ["pe"]}}
// case: {{"args": [{ONE}], "expect": {ONE}, "rtol": 0.5, "atol": 0.0}}
// case: {{"args": [{ONE}], "trap": "no-match"}}
// case: {{"args": [{ONE}]}}
{PROGRAM}"""


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("// case: ", " \t//\tcase:\t").replace("  %x", "\t%x"),
        CLEAN.replace("// case:", "//case :").replace("\n", " \n").rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, variant):
    (tmp_path / "é.rly").write_bytes(variant.encode())
    for read in (read_case_file(tmp_path / "é.rly"), parse_case_file(variant)):
        assert format_case_file(read) == CLEAN
        assert [case.line for case in read.cases] == [4, 5, 6]


def test_another_encoding_is_refused_at_its_line(tmp_path):
    (tmp_path / "a.rly").write_bytes(("\n" + CLEAN).encode("latin-1"))
    with pytest.raises(SourceError, match=r"a\.rly:2:9: this is not UTF-8"):
        read_case_file(tmp_path / "a.rly")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('case: {"args": [', "not JSON"),
        (f'case: {{"args": [{ONE}]}} more', "more after"),
        ("case:", "not JSON"),
        ("case: []", "one JSON object"),
        ("case: {}", 'needs "args"'),
        ('case {"args": []}', "must start with"),
        ('Case: {"args": []}', "must start with"),
        ('csae: {"args": []}', "must start with"),
        ('case: {"args": []}', "takes 1 argument"),
        ('case: {"args": [1]}', "a value must be"),
        ('case: {"args": [{"ctor": "K", "fields": []}]}', "no constructor K"),
        (f'case: {{"args": [{ONE.replace("32", "64")}]}}', "int64 where int32"),
        (f'case: {{"args": [{ONE.replace("[1]", "[1.5]")}]}}', "1.5 does not fit"),
        (f'case: {{"args": [{ONE.replace("[1]", "[true]")}]}}', "True does not fit"),
        (f'case: {{"args": [{ONE.replace("[1]", "[2147483648]")}]}}', "does not fit"),
        (f'case: {{"args": [{ONE.replace("[]", "[2]")}]}}', "2 element"),
        (f'case: {{"args": [{ONE.replace("[]", "[99999, 99999]")}]}}', "above the limit"),
        (f'case: {{"args": [{ONE}], "expected": {ONE}}}', "'expected' is none of"),
        (f'case: {{"args": [{ONE}], "expect": null}}', "a value must be"),
        (f'case: {{"args": [{ONE}], "expect": {ONE}, "trap": "no-match"}}', "both"),
        (f'case: {{"args": [{ONE}], "trap": "oops"}}', "must be one of"),
        (f'case: {{"args": [{ONE}], "rtol": NaN}}', "finite"),
        (f'case: {{"args": [{ONE}], "atol": Infinity}}', "finite"),
        (f'case: {{"args": [{ONE}], "atol": 1e999}}', "finite"),
        (f'case: {{"args": [{ONE}], "rtol": -1}}', "not negative"),
        (f'case: {{"args": [{ONE}], "trap": null}}', "must be one of"),
        (f'case: {{"args": [{ONE}], "expect": {ONE}, "expect": {ONE}}}', "'expect' is given twice"),
        (f'case: {{"args": [{ONE[:-1]}, "data": [2]}}]}}', "'data' is given twice"),
        (f'case: {{"args": [{ONE}],\n// }}', "line where it starts"),
        ('replay: {"passes": ["pe"], "passes": []}', "'passes' is given twice"),
        ("replay: {pe}", "not JSON"),
        ("format: 2", "has format 2"),
    ],
)
def test_a_line_that_cannot_be_read_is_an_error_at_that_line(line, cause):
    with pytest.raises(SourceError, match=cause) as caught:
        parse_case_file(f"{PROGRAM}// {line}\n")
    assert caught.value.line == 5


CASE = f'{{"args": [{ONE}], "expect": {ONE}}}'
NEAR_MISSES = [
    *[
        f"// {label} {CASE}"
        for label in ("case 1:", "Case #2:", "CASE:", "case", "cases:", "case;", "test case:", "TODO case:")
    ],
    *[f"{start} case: {CASE}" for start in ("//!", "// -", "// #", "// note //", "//\u200b", "#", ";")],
    *[f"{start}case: {CASE} */" for start in ("/* ", "/** ", "/* // ", "/* /* */ ")],
    f"// {CASE}",
    f"// case (empty): {CASE.replace(chr(34), chr(39))}",
    "// case 1: {args: []}",
    "// case 1: [2] -> 99",
    f"// expect: {ONE}",
    f"// gives {ONE}",
    f'// , "expect": {ONE}',
    "// expect: Cons(1, Nil)",
    "// Expected: 99",
    "// expected result = -1.5f",
    "/* expect: 99 */",
    "// trap: no-match",
    "// traps division-by-zero",
    "// rtol: 0",
    "// Replay: {}",
    '// repaly: {"passes": ["pe"]}',
    '// repaly: {"target": "llvm-O3"}',
]


@pytest.mark.parametrize("line", NEAR_MISSES)
@pytest.mark.parametrize("above", [True, False])
def test_what_only_resembles_a_case_is_refused(line, above):
    with pytest.raises(SourceError) as caught:
        parse_case_file(f"{line}\n{CLEAN}" if above else f"{PROGRAM}{line}\n")
    assert caught.value.line == (1 if above else 5)


def test_a_case_in_a_long_block_comment_is_refused_at_its_line():
    with pytest.raises(SourceError, match=r":3:1: .* block comment"):
        parse_case_file(f"/*\n * Notes\n// case: {CASE}\n */\n{PROGRAM}")


@pytest.mark.parametrize("start", ["//case:", "/// case:", "def @other() { 1 } // case:"])
def test_a_case_is_read_wherever_its_comment_is(start):
    assert len(parse_case_file(f"{PROGRAM}{start} {CASE}").cases) == 1


@pytest.mark.parametrize(
    "line",
    [
        "In this case: the list is empty",
        "Case 1: the list is empty",
        "Case 2: 3 steps",
        "Case 1:",
        "case 2",
        "Cases follow.",
        "Expected: the write stays",
        "Traps with no-match on Nil.",
        "args: a matrix and its rank",
        'TVM gets {"axis": 1, "dtype": "int8"}',
        f"(a comment) case: {CASE}",
    ],
)
def test_prose_is_prose(line):
    read = parse_case_file(f"// {line}\n/* {line} */\n{PROGRAM}")
    assert (read.comments, read.cases) == ((line,), ())


def test_a_stored_finding_may_quote_json_in_its_first_line():
    text = f'// crash: ValueError: cannot read {{"args": []}}\n{CLEAN}'
    assert len(parse_case_file(text).cases) == 3


def test_prose_that_resembles_a_case_is_written_so_that_it_opens():
    comments = tuple(line.removeprefix("// ") for line in NEAR_MISSES)
    assert parse_case_file(format_case_file(CaseFile(parse(PROGRAM), comments=comments))).cases == ()


def test_an_empty_file_is_refused():
    with pytest.raises(SourceError, match="defines no function"):
        parse_case_file("")


def test_a_newer_format_is_reported_before_its_syntax_is():
    with pytest.raises(SourceError, match="upgrade ircheck"):
        parse_case_file("// format: 2\nnew syntax")


def test_a_case_after_the_metadata_table_is_read():
    text = format_case_file(CaseFile(parse("def @main() { 1i8 }"))) + '// case: {"args": []}\n'
    assert "#[metadata]" in text
    assert len(parse_case_file(text).cases) == 1


def test_written_comments_stay_comments():
    comments = ("one\ndef @main() { 1 }\rthree", 'case: {"args": []}', "format: 9", "/* open", "#[metadata]")
    read = parse_case_file(format_case_file(CaseFile(parse(PROGRAM), comments=comments)))
    assert (len(read.comments), read.cases) == (7, ())


def test_a_result_that_cannot_be_written_is_left_out():
    case = Case((ir.array(1, "int32"),), expect=(ir.Cell(()),))
    assert parse_case_file(format_case_file(CaseFile(parse(PROGRAM), (case,)))).cases[0].expect is None


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_floats_survive_strict_json(dtype):
    tensor = ir.array([[math.nan, math.inf], [-math.inf, -0.0], [0.1, 1e-7]], dtype)
    text = json.dumps(value_to_json(tensor), allow_nan=False)
    read = value_from_json(json.loads(text), ir.Module({}))
    assert (read.dtype, read.shape, read.tobytes()) == (tensor.dtype, tensor.shape, tensor.tobytes())


@pytest.mark.parametrize(
    "value", [[], {}, [[], [{}]], {"a": {"]": ["}", '"[']}, "é": [1, [None, 2.5], {"b": []}]}, 1]
)
def test_deep_json_agrees_with_json(value):
    assert dump_json(value) == json.dumps(value)
    assert load_json(json.dumps(value, indent=1)) == value


@pytest.mark.parametrize("text", ["", "[[1],]", "[[1] 2]", '{"a": {"b": {}}', "[[1]]]", "[[1]}", "9" * 5000])
def test_what_is_not_json_is_bad_input(text):
    with pytest.raises(InputError, match="not JSON"):
        load_json(text)


def test_a_list_of_100_000_cells_goes_through_a_case_file():
    value = ir.Data("Nil")
    for _ in range(100_000):
        value = ir.Data("Cons", ((), value))
    module = parse(LIST + "def @main(%list: List[()]) { 1 }")
    (read,) = parse_case_file(format_case_file(CaseFile(module, (Case((value,)),)))).cases[0].args
    assert len(format_value(read)) < 400
    cells = 0
    while read.fields:
        cells, read = cells + 1, read.fields[1]
    assert cells == 100_000


def test_values_are_shown_as_programs_write_them():
    value = (ir.Data("Some", (ir.array(1.5, "float32"),)), (ir.array([1, 2], "int8"),), ir.Cell(()))
    assert format_value(value) == '(Some(1.5f), (tensor([1, 2], dtype="int8"),), <reference>)'
    assert format_value(ir.array([[0] * 50] * 2, "int8")).endswith("0, ...]: Tensor[(2, 50), int8]")
