"""A script that shows a failure with TVM and NumPy alone."""

import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tvm

from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.traverse import walk
from ircheck.ir.values import Value
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.relax.builds import BUILDS, QUICK_CONFIG, QUICK_TARGET, Build, contains
from ircheck.targets.relax.export import DEBUG_FUNCTION, to_relax
from ircheck.targets.relax.passes import source_of
from ircheck.targets.relax.script_module import elements_source, module_source

_HANG_SECONDS = 60
_DIALECTS = {"I": "ir", "R": "relax", "T": "tirx"}
# Each line, with the name that calls for it.
_IMPORTS = (
    *[(name, f"import {name}") for name in ("faulthandler", "pkgutil", "resource", "runpy", "sys")],
    ("TypeVar", "from typing import TypeVar"),
    ("", ""),
    ("np", "import numpy as np"),
    ("", "import tvm"),
    ("", "from tvm import relax"),
    *[(short, f"from tvm.script import {name} as {short}") for short, name in _DIALECTS.items()],
)
_CHECK = '''

def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    if isinstance(expected, tuple):
        assert len(actual) == len(expected), f"expected {len(expected)} values, got {len(actual)}"
        for each in zip(actual, expected, slack or [0] * len(expected), strict=True):
            check(*each)
        return
    actual = actual if isinstance(actual, np.ndarray) else actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert same.all(), f"expected {expected}, got {actual}"

'''
_PRINTS = f'''

def copied(value):
    return value.numpy() if isinstance(value, tvm.runtime.Tensor) else [copied(each) for each in value]


printed = []
tvm.register_global_func("{DEBUG_FUNCTION}", lambda value: printed.append(copied(value)))'''

# A build may run well with a type that is wrong, since legalizing an operator works out its shape anew.
_DECLARED_SIZES = """

def static_shapes(mod):
    nodes = []
    relax.analysis.post_order_visit(mod["main"], nodes.append)
    shapes = {each.name: getattr(each.ty, "shape", None) for each in nodes if isinstance(each, relax.Var)}
    spelled = {name: list(each) for name, each in shapes.items() if isinstance(each, relax.ShapeExpr)}
    static = [name for name in spelled if all(isinstance(x, tvm.tirx.IntImm) for x in spelled[name])]
    return {name: list(map(int, spelled[name])) for name in static}


declared, computed = static_shapes(mod), static_shapes(relax.transform.LegalizeOps()(mod))
for name in sorted(declared.keys() & computed.keys()):
    assert declared[name] == computed[name], f"{name} is {computed[name]}, not {declared[name]}"
"""


def write_script(case: Reproducer) -> str:
    mod = to_relax(case.module)
    steps = [module_source(mod), "relax.analysis.well_formed(mod)"]
    if case.kind == "hang":
        steps.insert(0, f"faulthandler.dump_traceback_later({_HANG_SECONDS}, exit=True)")
    if "bad_alloc" in case.title:
        steps.append("resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))")
    if case.origins:
        steps.append(f"sys.path.insert(0, {str(Path.cwd())!r})")
    for name in case.passes:
        steps += [f"mod = {_pass_source(name, case)}(mod)", "relax.analysis.well_formed(mod)"]
    if case.target and case.target not in BUILDS and "shape-mismatch" in case.title:
        steps.append(_DECLARED_SIZES)
    if case.target:
        if contains(mod, tvm.relax.Function):
            steps += ["mod = relax.transform.LambdaLift()(mod)", "relax.analysis.well_formed(mod)"]
        # What our interpreter found in an imported module, TVM's own build shows.
        steps += _build_and_run(BUILDS.get(case.target, BUILDS["relax-stock"]), case, mod)
    body = "\n".join(steps)
    body = (_CHECK if "\ncheck(" in body else "") + "\n" + body
    guilty = (
        f"Pass: {case.passes[-1]}" if case.passes and case.culprit != case.target else f"Build: {case.target}"
    )
    about = "\n".join([*textwrap.wrap(case.title, 100), "", f"TVM {tvm.__version__}. {guilty}."])
    docstring = about.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{docstring}\n"""\n\n{_imports(body)}\n{body}\n'


def _imports(body: str) -> str:
    code = "\n".join(line for line in body.splitlines() if not line.startswith("#"))
    used = [line for name, line in _IMPORTS if not name or re.search(rf"(?<![\w.\"]){name}[.(]", code)]
    return "\n".join(used).lstrip()


def _pass_source(name: str, case: Reproducer) -> str:
    if name not in case.origins:
        return source_of(name)
    place, _, attribute = case.origins[name].rpartition(":")
    if place.endswith(".py"):
        found = f"runpy.run_path({str(Path(place).resolve())!r})[{attribute!r}]"
    else:
        found = f"pkgutil.resolve_name({case.origins[name]!r})"
    return f'getattr(given := {found}, "rewrite", given)'


def _build_and_run(build: Build, case: Reproducer, mod: Any) -> list[str]:
    options = ", relax_pipeline=relax.get_default_pipeline(target)" if build.fused else ""
    options += f', exec_mode="{build.exec_mode}"' if build.exec_mode != "bytecode" else ""
    compile_ = f"built = relax.build(mod, target{options})"
    lines = [f"target = tvm.target.Target({QUICK_TARGET if build.quick else 'llvm'!r})".replace("'", '"')]
    if build.quick:
        disabled = f", disabled_pass={names!r}" if (names := build.disabled_passes(mod)) else ""
        lines.append(f"with tvm.transform.PassContext(config={QUICK_CONFIG!r}{disabled}):".replace("'", '"'))
    lines += [f"    {compile_}" if build.quick else compile_, *([_PRINTS] if _has_debug(case.module) else [])]
    lines.append("vm = relax.VirtualMachine(built, tvm.cpu())")
    for args, expected in case.runs:
        given = ", ".join(_nested(each, lambda x: f"tvm.runtime.tensor({_array(x)})") for each in args)
        lines.append(f'result = vm["main"]({given})')
        if case.kind == "wrong-result":
            lines.append(f"check(result, {_expectation(expected, case)})")
    if case.runs and _has_debug(case.module) and case.kind == "wrong-result":
        lines.append(f"check(printed, {_expectation(case.shown * len(case.runs), case)})")
    return lines


def _has_debug(module: Module) -> bool:
    return any(
        isinstance(e, OpCall) and e.op == "debug" for each in module.functions.values() for e in walk(each)
    )


def _expectation(expected: Value, case: Reproducer) -> str:
    def slack(value: Array) -> str:
        if case.reach is None or dtype_of(value) not in FLOATS:
            return "0"
        # Rounded up, for the sake of short numbers.
        reach = np.asarray(case.reach(value)) * 1.1
        short = np.array([float(f"{each:.2g}") for each in reach.ravel()]).reshape(reach.shape)
        return elements_source(short) if short.any() else "0"

    slacks = _nested(expected, slack)
    return _nested(expected, _array) + (f", {slacks}" if slacks.strip("(0, )") else "")


def _nested(value: Value, leaf: Callable[[Array], str]) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(_nested(each, leaf) for each in value)}{',' if len(value) == 1 else ''})"
    assert isinstance(value, np.ndarray)
    return leaf(value)


def _array(value: Array) -> str:
    made = f"np.array({elements_source(value)}" if value.size else f"np.zeros({value.shape}"
    return f'{made}, "{dtype_of(value)}")'
