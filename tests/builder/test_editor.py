import pytest

from ircheck import ir
from ircheck.builder import BuildError, ModuleEditor
from ircheck.interpreter import interpret
from ircheck.ir.errors import CheckError, InputError
from ircheck.text import parse

HEADER = '#[version = "0.0.5"]\n'
INT = ir.TensorType((), "int32")
BASE = """
type Box { Full(int32), Empty }
def @open(%b: Box) -> int32 { match (%b) { Full(%k) => %k, Empty => 0 } }
def @main() -> int32 { @open(Full(3)) }
"""


def module(text):
    return parse(HEADER + text)


def constant(value, dtype="int32"):
    return ir.Function((), ir.Constant(ir.array(value, dtype)))


def calling(name):
    return ir.Function((), ir.Call(ir.Global(name), ()), INT)


def typedef(name, **constructors):
    return ir.TypeDef(
        name, (), tuple(ir.Constructor(label, name, fields) for label, fields in constructors.items())
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.add_function("main", constant(1)), "already has a function main"),
        (lambda e: e.add_function("", constant(1)), "a name must be"),
        (lambda e: e.add_function("f", "1 + 2"), "an ir.Function is needed"),
        (lambda e: e.merge("def @f() { 1 }"), "an ir.Module is needed"),
        (lambda e: e.add_functions({"good": constant(1), "bad": calling("open")}), "takes 1 argument"),
        (lambda e: e.add_function("f", ir.Function((), ir.Var("free", INT))), "not in scope"),
        (lambda e: e.update_function("open", constant(1)), "cannot change the type of @open"),
        (lambda e: e.update_function("opne", constant(1)), "did you mean open"),
        (lambda e: e.remove_functions("open"), "@main uses it"),
        (lambda e: e.add_types(typedef("Box")), "already has a type Box"),
        (lambda e: e.add_types(typedef("Jar", Full=())), "Full is already defined, in Box"),
        (lambda e: e.add_types(typedef("Jar", Lid=(ir.DataType("Tin"),))), "no type is called Tin"),
        (lambda e: e.update_type(typedef("Box", Full=(INT,))), "no constructor Empty"),
        (lambda e: e.update_type(typedef("Box", Full=(INT,), Empty=(), Lost=())), "no clause takes Lost"),
        (lambda e: e.remove_types("Box"), "@open uses it"),
        (lambda e: e.type("Bix"), "did you mean Box"),
        (lambda e: e.constructor("Ful"), "did you mean Full"),
        (lambda e: e.constructor_with_tag(99), "no constructor has the tag 99"),
        (lambda e: e.merge(module("def @new() { 1 } def @main() { 4 }")), "define @main differently"),
        (lambda e: e.merge(module("type Box { Full(bool), Empty }")), "define the type Box differently"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    editor = ModuleEditor(module(BASE))
    before, tag = editor.module, editor.tag("Empty")
    with pytest.raises(BuildError, match=message) as caught:
        edit(editor)
    assert (caught.value.file, caught.value.line) == (__file__, edit.__code__.co_firstlineno)
    assert editor.module is before
    assert editor.tag("Empty") == tag


def test_an_update_takes_effect_and_leaves_earlier_modules_alone():
    editor = ModuleEditor(module(BASE))
    before = editor.module
    editor.update_function("main", constant(8))
    editor.remove_functions("open")
    editor.remove_types("Box")
    assert [interpret(each, []).result() for each in (before, editor.module)] == [3, 8]
    assert (list(editor.module.functions), editor.module.types) == (["main"], {})


def test_functions_that_call_each_other_come_and_go_together():
    editor = ModuleEditor()
    with pytest.raises(CheckError, match="pong"):
        editor.add_function("ping", calling("pong"))
    editor.add_functions({"ping": calling("pong"), "pong": calling("ping")})
    editor.add_function("again", editor.function("ping"))
    editor.remove_functions("ping", "pong", "again")
    assert not editor.module.functions


def test_tags_never_collide_and_are_never_reused():
    editor = ModuleEditor()
    editor.add_types(*[typedef(f"T{i}", **{f"C{i}": ()}) for i in range(300)])
    tags = {f"C{i}": editor.tag(f"C{i}") for i in range(300)}
    assert all(editor.constructor_with_tag(tag).name == name for name, tag in tags.items())
    editor.remove_types("T299")
    editor.update_type(typedef("T0", New=(), C0=()))
    assert editor.tag("New") not in tags.values()
    assert editor.tag("C0") == tags["C0"]


def test_free_variables_and_their_sizes_become_parameters():
    x = ir.Var("x", ir.TensorType((ir.DimVar("n"),), "int32"))
    built = ModuleEditor.from_expr(ir.OpCall("subtract", (x, ir.Var("y", INT)))).module
    assert interpret(built, [ir.array([5, 6], "int32"), ir.array(1, "int32")]).result().tolist() == [4, 5]


def test_an_exported_function_keeps_its_symbol_as_its_name():
    function = ir.Function((), ir.Tuple(()), attrs=ir.Attrs(global_symbol="run"))
    assert list(ModuleEditor.from_expr(function).module.functions) == ["run"]


def test_each_file_is_imported_once(tmp_path):
    (tmp_path / "base.rly").write_text(HEADER + BASE)
    (tmp_path / "more.rly").write_text(HEADER + 'import "base.rly"\ndef @more() -> int32 { @open(Empty) }')
    editor = ModuleEditor()
    editor.import_file(tmp_path / "base.rly")
    editor.import_file(tmp_path / "more.rly")
    editor.remove_functions("main")
    editor.import_file(tmp_path / ".." / tmp_path.name / "base.rly")
    assert sorted(editor.module.functions) == ["more", "open"]
    with pytest.raises(InputError, match="absent"):
        editor.import_file(tmp_path / "absent.rly")


def test_a_cycle_of_imports_is_reported(tmp_path):
    (tmp_path / "one.rly").write_text(HEADER + 'import "two.rly"')
    (tmp_path / "two.rly").write_text(HEADER + 'import "one.rly"')
    with pytest.raises(InputError, match=r"one\.rly.*two\.rly.*one\.rly"):
        ModuleEditor().import_file(tmp_path / "one.rly")


def test_the_prelude_is_imported_once():
    editor = ModuleEditor()
    editor.import_prelude()
    editor.remove_functions("tmap")
    editor.import_prelude()
    assert "map" in editor.module.functions
    assert "tmap" not in editor.module.functions
