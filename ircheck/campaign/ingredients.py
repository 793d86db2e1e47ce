"""What a program is made of. In a reduced program that is a fair guess at the cause of the failure."""

from ircheck.ir import nodes as n
from ircheck.ir.traverse import walk
from ircheck.ops import OPERATORS

_NAMES: dict[type, str] = {
    n.If: "if",
    n.Match: "match",
    n.Construct: "data",
    n.ConstructorRef: "data",
    n.Tuple: "tuple",
    n.Projection: "tuple",
    n.Function: "function",
    n.Global: "function",
    n.RefNew: "ref",
    n.Cast: "cast",
}


def ingredients(module: n.Module, name_operators: bool) -> set[str]:
    """Without `name_operators`, an operator counts as its family."""
    found = set()
    for function in module.functions.values():
        for node in walk(function.body):
            if isinstance(node, n.OpCall):
                found.add(node.op if name_operators else OPERATORS[node.op].family)
            elif type(node) in _NAMES:
                found.add(_NAMES[type(node)])
    return found
