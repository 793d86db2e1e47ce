"""Writes docs/reference/operators.md from the declarations: run it with `python -m`."""

from collections.abc import Iterable, Sequence

from ircheck.ir.dtypes import DTYPES, FLOATS, NUMERIC, SIGNED, UNSIGNED
from ircheck.ops import OPERATORS
from ircheck.ops.attributes import REQUIRED, Attribute
from ircheck.ops.declaration import Operator
from ircheck.ops.hazards import HAZARDS

_DTYPE_GROUPS = {"any": DTYPES, "numbers": NUMERIC, "signed": SIGNED, "unsigned": UNSIGNED, "floats": FLOATS}

_INTRODUCTION = """\
# Operators

This page is produced from the declarations in `ircheck/ops/`. To change it, edit one of them and run
`python -m ircheck.ops.manual > docs/reference/operators.md`.
See also [Adding an operator](adding-an-operator.md).

- Nothing is promoted: operands share one dtype unless a row says otherwise. The dtypes listed are those of
  the data operand. *signed* is int8 to int64, *unsigned* is uint8 to uint64, *floats* is float16, bfloat16,
  float32 and float64, *numbers* is all of these, and *any* adds bool.
- Unary, binary and ternary operators broadcast as NumPy does. A `?` that turns out to be 1 stretches too.
- Sizes that cannot suit a call are a type error. Where only a run can tell, it traps with `shape-mismatch`.
- An attribute is written `name=default`, and one with no default must be given. Axes may be negative.
- A reduction with `axis=None` reduces every axis, and with `axis=[]` none. `exclude` reduces the others.
- Engines may round an operator marked ≈ differently, within its error bound. All others give the same bits on
  ircheck's engines. See [Floats](floats.md)."""

_ABOUT_HAZARDS = """\
## Hazards

These have one meaning here, but another compiler may leave them undefined. A run that meets a hazard
which its target lists as `undefined` is inconclusive."""


def operator_manual() -> str:
    sections = [_INTRODUCTION]
    for family in sorted({operator.family for operator in OPERATORS.values()}):
        rows = [_row(OPERATORS[name]) for name in sorted(OPERATORS) if OPERATORS[name].family == family]
        sections += [
            f"## {family.replace('_', ' ')}",
            _table(("operator", "attributes", "dtypes", "meaning"), rows),
        ]
    hazards = [(f"`{name}`", description) for name, description in sorted(HAZARDS.items())]
    return "\n\n".join([*sections, _ABOUT_HAZARDS, _table(("hazard", "met when"), hazards)]) + "\n"


def _row(operator: Operator) -> tuple[str, ...]:
    return (
        f"`{operator.name}({', '.join(operator.arguments)})`{' ≈' if operator.error else ''}",
        ", ".join(map(_attribute, operator.attributes)),
        _dtypes(operator.dtypes),
        operator.summary,
    )


def _attribute(attribute: Attribute) -> str:
    if attribute.default is REQUIRED:
        return f"`{attribute.name}` ({attribute.kind.description})"
    return f"`{attribute.name}={_literal(attribute.default)}`"


def _literal(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return f'"{value}"' if isinstance(value, str) else f"{value}f" if isinstance(value, float) else str(value)


def _dtypes(dtypes: Sequence[str]) -> str:
    rest, groups = [dtype for dtype in DTYPES if dtype in dtypes], []
    for name, members in _DTYPE_GROUPS.items():
        if set(members) <= set(rest):
            rest = [dtype for dtype in rest if dtype not in members]
            groups.append(name)
    return ", ".join(rest + groups)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join([cell.replace("|", "\\|") for cell in row]) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return "\n".join([f"| {line} |" for line in lines])


if __name__ == "__main__":
    print(operator_manual(), end="")
