import pytest
from support.texts import main, refusal, result

from ircheck.ir.errors import InputError
from ircheck.text import parse_file
from ircheck.text.limits import MAX_IMPORT_DEPTH


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.rly").write_text(text)


def test_a_file_is_imported_once_and_relative_to_its_importer(tmp_path):
    write(tmp_path / "lib", base="import prelude def @one() { 1 }", more='import "base.rly" def @two() { 2 }')
    write(
        tmp_path,
        top='import "lib/more.rly" import "lib/../lib/base.rly"; import prelude' + " " + main("@one()"),
    )
    assert {"one", "two", "map", "main"} <= parse_file(tmp_path / "top.rly").functions.keys()


def test_a_cycle_is_reported_with_its_files(tmp_path):
    write(tmp_path, a='import "b.rly"', b='\nimport "a.rly"')
    error = refusal('import "a.rly"', tmp_path / "top.rly")
    assert (error.path, error.line) == (str(tmp_path / "b.rly"), 2)
    assert "a.rly -> b.rly -> a.rly" in error.message


def test_a_type_error_names_the_imported_file(tmp_path):
    write(tmp_path, bad="\n\ndef @f() { 1 + 1f }")
    error = refusal('import "bad.rly"', tmp_path / "top.rly")
    assert (error.path, error.line) == (str(tmp_path / "bad.rly"), 3)


@pytest.mark.parametrize("name", ["missing.rly", ".", "a\\u0000b", "\\ud800", "n" * 5000])
def test_an_import_of_what_is_no_file_is_refused(tmp_path, name):
    assert "cannot import" in refusal(f'import "{name}"', tmp_path / "top.rly").message


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        parse_file(tmp_path / "missing.rly")


def test_imports_nest_only_so_deep(tmp_path):
    write(tmp_path, f0="", **{f"f{i + 1}": f'import "f{i}.rly"' for i in range(MAX_IMPORT_DEPTH + 1)})
    assert not parse_file(tmp_path / f"f{MAX_IMPORT_DEPTH}.rly").functions
    with pytest.raises(InputError, match="limit of 64 files"):
        parse_file(tmp_path / f"f{MAX_IMPORT_DEPTH + 1}.rly")


def test_the_prelude_is_not_loaded_unless_imported():
    assert "no function is called @id" in refusal(main("@id(1)")).message


def test_each_function_of_the_prelude_does_its_job():
    def items(*values):
        return "".join(f"Cons({each}, " for each in values) + "Nil" + ")" * len(values)

    wanted = {
        "@id(1)": "1",
        "@compose(%double, fn (%a) { %a + 1 })(3)": "8",
        "@flip(%minus)(1, 5)": "4",
        "@iterate(%double, 3)(1)": "8",
        "@hd(%list)": "1",
        "@tl(%list)": items(2, 3),
        "@nth(%list, 2)": "3",
        "@update(%list, 1, 9)": items(1, 9, 3),
        "@length(%list)": "3",
        "@sum(%list)": "6",
        "@rev(%list)": items(3, 2, 1),
        "@concat(Cons(0, Nil), %list)": items(0, 1, 2, 3),
        "@zip(%list, @tl(%list))": items("(1, 2)", "(2, 3)"),
        "@filter(fn (%a) { %a != 2 }, %list)": items(1, 3),
        "@map(%double, %list)": items(2, 4, 6),
        "@foldl(%minus, 0, %list)": "-6",
        "@foldr(%minus, 10, %list)": "-8",
        "@foldr1(%minus, %list)": "2",
        "@map_accuml(%step, 0, %list)": f"(6, {items(0, 1, 3)})",
        "@map_accumr(%step, 0, %list)": f"(6, {items(5, 3, 0)})",
        "@unfoldr(%down, 3)": items(3, 2, 1),
        "@unfoldl(%down, 3)": items(1, 2, 3),
        "@size(%tree)": "2",
        "@tmap(%double, %tree)": f"Rose(2, {items('Rose(4, Nil)')})",
    }
    setup = f"""let %list = {items(1, 2, 3)}; let %tree = Rose(1, Cons(Rose(2, Nil), Nil));
      let %double = fn (%a: int32) {{ %a * 2 }}; let %minus = fn (%a: int32, %b: int32) {{ %a - %b }};
      let %step = fn (%sum: int32, %a: int32) {{ (%sum + %a, %sum) }};
      let %down = fn (%a: int32) {{ if (%a > 0) {{ Some((%a - 1, %a)) }} else {{ None }} }};"""
    assert {call: result("import prelude " + main(setup + call, "")) for call in wanted} == wanted
