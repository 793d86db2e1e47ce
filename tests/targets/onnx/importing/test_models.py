"""Types, functions, files and refusals."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import ircheck
from ircheck.inference import check
from ircheck.ir import OpCall, walk
from ircheck.ir.errors import InputError
from ircheck.ir.types import same_type
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit import Fault
from ircheck.targets.onnx.importing import from_onnx, graph, read_onnx

HEADER = '<ir_version: 10, opset_import: ["": 18, "own": 1]>\n'
HEADS = """g (float[batch, words, 8] x) => (float y)
<int64 zero = {0}, int64[1] front = {0}, int64[2] heads = {2, -1}> {
    shape = Shape(x)
    batch = Gather(shape, zero)
    listed = Unsqueeze(batch, front)
    words = Shape<start = 1, end = 2>(x)
    wanted = Concat<axis = 0>(listed, words, heads)
    y = Reshape(x, wanted)
}"""


def parsed(text):
    return onnx.parser.parse_model(HEADER + text)


def test_a_reshape_by_computed_sizes_keeps_their_names():
    main = from_onnx(parsed(HEADS)).main
    assert str(main.result_type) == "Tensor[(batch, words, 2, 4), float32]"
    assert [each.op for each in walk(main.body) if isinstance(each, OpCall)] == ["reshape"]


def test_a_label_may_be_a_formula_of_other_labels():
    inputs = 'float["past + 2*new"] a, float[past, new] b, float["other + 1", "-"] c'
    module = from_onnx(parsed(f"g ({inputs}) => (float y) {{ y = Neg(a) }}"))
    check(module)
    assert [name.name for name in module.main.dim_params] == ["past", "new", "other + 1", "-"]
    assert ircheck.run(module, [np.zeros(shape, "float32") for shape in (7, (1, 3), (9, 9))]).shape == (7,)


def test_a_computed_size_of_zero_copies_the_old_one():
    module = from_onnx(
        parsed("""g (float[n, 2, 3] x) => (float y) <int64[1] rest = {-1}> {
            size = Shape<end = 1>(x)
            wanted = Concat<axis = 0>(rest, size)
            y = Reshape(x, wanted)
        }""")
    )
    assert ircheck.run(module, [np.zeros((4, 2, 3), "float32")]).shape == (6, 4)
    assert ircheck.run(module, [np.zeros((0, 2, 3), "float32")]).shape == (0, 2)


@pytest.mark.parametrize("index", [-4, 3])
@pytest.mark.parametrize(
    "node", ["Gather<axis = 1>(x, i)", "GatherElements<axis = 1>(x, i)", "GatherND(x, i)"]
)
def test_an_index_out_of_range_traps(node, index):
    module = from_onnx(parsed(f"g (float[3, 3] x, int64[1, 2] i) => (float y) {{ y = {node} }}"))
    with pytest.raises(ircheck.Trap, match="index-out-of-range"):
        ircheck.run(module, [np.zeros((3, 3), "float32"), np.int64([[1, index]])])


def test_local_functions_take_attributes_and_their_defaults():
    module = from_onnx(
        parsed("""g (float[2] x) => (float[2] y) { a = own.leak(x) y = own.leak<slope = 0.5>(a) }
        <domain: "own", opset_import: ["": 18]>
        leak <slope: float = 0.25> (v) => (w) { w = LeakyRelu<alpha: float = @slope>(v) }""")
    )
    assert ircheck.run(module, [np.float32([-8, 1])]).tolist() == [-1, 1]


def test_functions_that_expand_without_bound_are_refused(monkeypatch):
    monkeypatch.setattr(graph, "MOST_NODES", 500)
    function = '<domain: "own", opset_import: ["": 18, "own": 1]> f{} (v) => (w) {{ u = {} w = {} }}\n'
    text = "g (float x) => (float y) { y = own.f40(x) }\n" + function.format(0, "Neg(v)", "Neg(u)")
    text += "".join(function.format(at + 1, f"own.f{at}(v)", f"own.f{at}(u)") for at in range(40))
    with pytest.raises(Unsupported, match="more than 500 nodes"):
        from_onnx(parsed(text))
    with pytest.raises(Fault, match="calls itself"):
        from_onnx(parsed(text.replace("own.f39(v)", "own.f40(v)")))


def test_like_gives_back_tuples_and_names():
    like = ircheck.parse("def @main(%p: (Tensor[(n), float32], float32)) { ((%p.0 + %p.1,), %p.1) }")
    model = parsed("g (float[?] a, float b) => (float[?] c, float d) { c = Add(a, b) d = Identity(b) }")
    module = from_onnx(model, like)
    check(module)
    assert same_type(module.main.type, like.main.type)
    del model.graph.output[1]
    with pytest.raises(Fault, match="another number of outputs"):
        from_onnx(model, like)


@pytest.fixture
def with_weights():
    model = parsed("g (float[300] x) => (float[300] y) { y = Mul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(300, dtype="float32"), "w"))
    return model


def test_external_data_is_found_beside_the_model(with_weights, tmp_path):
    onnx.save(with_weights, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    module = ircheck.load(tmp_path / "m.onnx")
    assert ircheck.run(module, [np.ones(300, "float32")])[-1] == 299
    (tmp_path / "m.data").write_bytes(b"short")
    with pytest.raises(InputError, match="external data cannot be read"):
        read_onnx(tmp_path / "m.onnx")


@pytest.mark.parametrize("location", ["../m.data", "{top}/m.data", "link", "missing"])
def test_external_data_stays_inside_the_folder(with_weights, tmp_path, location):
    onnx.save(with_weights, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    with_weights.graph.initializer[0].external_data[0].value = location.format(top=tmp_path)
    (inner := tmp_path / "inner").mkdir()
    (inner / "link").symlink_to(tmp_path / "m.data")
    (inner / "m.onnx").write_bytes(with_weights.SerializeToString())
    with pytest.raises(InputError, match="external data cannot be read"):
        read_onnx(inner / "m.onnx")


def test_text_is_read_as_an_editor_saves_it(tmp_path):
    (tmp_path / "m.onnxtxt").write_bytes((HEADER + HEADS).replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_onnx(tmp_path / "m.onnxtxt") == parsed(HEADS)


def text_with(nodes, inputs="float[2, 2] x"):
    return f"{HEADER} g ({inputs}) => (float y) {{ {nodes} }}".encode()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("m.onnx", b"", "no whole ONNX model"),
        ("m.onnx", b"version https://git-lfs", "no ONNX model, or it is corrupt"),
        ("m.onnx", parsed(HEADS).SerializeToString()[:90], "corrupt or cut short"),
        ("m.onnxtxt", b"\xff\xfe", "not UTF-8"),
        ("m.onnxtxt", b" \r\n", "the file is empty"),
        ("m.onnxtxt", text_with("y = Neg(x"), r"at '}': Expected character \)"),
        ("m.onnxtxt", text_with("y = Neg(x)")[:-3], r"at the end of the line: Expected character \)"),
        ("m.onnxtxt", text_with('["é"] y\xa0= Neg(x)'), r"at '\\xa0= Neg"),
        (
            "m.onnxtxt",
            text_with("[size] y = Det(x)"),
            r"node 'size' \(Det\): ircheck cannot import the operator Det",
        ),
        ("m.onnxtxt", text_with("y = own.Magic(x)"), "the Magic node that makes 'y'.* own.Magic"),
        ("m.onnxtxt", text_with("y = Neg(z)"), "Neg node.*used before it is defined: 'z'"),
        ("m.onnxtxt", text_with("y = Softmax<axis = 5>(x)"), "Softmax with these inputs or attributes"),
        ("m.onnxtxt", text_with("y = Neg<twice = 1>(x)"), "Neg with the attribute twice"),
        ("m.onnxtxt", text_with("y = Cast<to = 17>(x)"), "Cast.*FLOAT8E4M3FN"),
        ("m.onnxtxt", text_with("y = Neg(x)", "float[] x"), "input 'x'.*unknown rank"),
        ("m.onnxtxt", text_with("y = Constant<value = float[3] {1}>()"), "does not fit its shape"),
        ("m.onnxtxt", text_with("y = Add(x, x)").replace(b"18", b"6"), "Add of opset 6"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=f"{name}(:2:\\d+)?: .*{message}"):
        ircheck.load(tmp_path / name)


def test_a_damaged_file_is_imported_or_refused(tmp_path):
    whole, random, refused = parsed(HEADS).SerializeToString(), np.random.default_rng(0), 0
    for _ in range(600):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        (tmp_path / "m.onnx").write_bytes(damaged)
        try:
            module = ircheck.load(tmp_path / "m.onnx")
        except InputError:
            refused += 1
        else:
            check(module)
    assert 100 < refused < 600
