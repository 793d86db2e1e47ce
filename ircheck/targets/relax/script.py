"""A script that shows a failure with TVM and NumPy alone."""

from typing import Any

import tvm

from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.traverse import walk
from ircheck.targets.kit.interfaces import Reproducer
from ircheck.targets.kit.scripts import Script, value_code
from ircheck.targets.relax.builds import BUILDS, QUICK_CONFIG, QUICK_TARGET, Build, contains
from ircheck.targets.relax.export import DEBUG_FUNCTION, to_relax
from ircheck.targets.relax.passes import LISTINGS
from ircheck.targets.relax.script_module import module_source

_DIALECTS = {"I": "ir", "R": "relax", "T": "tirx"}
_IMPORTS = {
    "tvm": "import tvm",
    "relax": "from tvm import relax",
    **{short: f"from tvm.script import {name} as {short}" for short, name in _DIALECTS.items()},
}
_WELL_FORMED = "relax.analysis.well_formed(mod)"
_TENSOR = "tvm.runtime.tensor({})"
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
    mod, script = to_relax(case.module), Script(case, f"TVM {tvm.__version__}", _IMPORTS)
    script.add(module_source(mod), _WELL_FORMED)
    if "bad_alloc" in case.title:
        script.add("resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))")
    for name in case.passes:
        script.add(f"mod = {script.pass_code(name, LISTINGS)}(mod)", _WELL_FORMED)
    if case.target and case.target not in BUILDS and "shape-mismatch" in case.title:
        script.add(_DECLARED_SIZES)
    if case.target:
        if contains(mod, tvm.relax.Function):
            script.add("mod = relax.transform.LambdaLift()(mod)", _WELL_FORMED)
        # What our interpreter found in an imported module, TVM's own build shows.
        script.add(*_build(BUILDS.get(case.target, BUILDS["relax-stock"]), mod))
        script.add(*[_PRINTS] * _has_debug(case.module), "vm = relax.VirtualMachine(built, tvm.cpu())")
        script.run(lambda args: f'vm["main"]({", ".join(value_code(x, _TENSOR) for x in args)})')
        if case.runs and _has_debug(case.module):
            script.expect("printed", case.shown * len(case.runs))
    return script.text()


def _build(build: Build, mod: Any) -> list[str]:
    options = ", relax_pipeline=relax.get_default_pipeline(target)" if build.fused else ""
    options += f', exec_mode="{build.exec_mode}"' if build.exec_mode != "bytecode" else ""
    compile_ = f"built = relax.build(mod, target{options})"
    lines = [f"target = tvm.target.Target({QUICK_TARGET if build.quick else 'llvm'!r})".replace("'", '"')]
    if build.quick:
        disabled = f", disabled_pass={names!r}" if (names := build.disabled_passes(mod)) else ""
        lines.append(f"with tvm.transform.PassContext(config={QUICK_CONFIG!r}{disabled}):".replace("'", '"'))
    return [*lines, f"    {compile_}" if build.quick else compile_]


def _has_debug(module: Module) -> bool:
    return any(
        isinstance(e, OpCall) and e.op == "debug" for each in module.functions.values() for e in walk(each)
    )
