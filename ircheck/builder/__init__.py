"""Programs from Python: `with` blocks that emit typed code, and a checked module to edit.

Import the package under a short name, as docs/reference/building.md does: `from ircheck import builder as b`.
"""

from ircheck.builder.control import block, clause, dataflow, else_, if_, match, then
from ircheck.builder.editor import ModuleEditor
from ircheck.builder.errors import BuildError
from ircheck.builder.functions import function
from ircheck.builder.modules import module
from ircheck.builder.operators import op
from ircheck.builder.statements import let, match_cast, output, ref, ref_read, ref_write, result, ret, tuple_
from ircheck.builder.terms import Term, const
from ircheck.builder.types import data, function_type, tensor

__all__ = [
    "BuildError",
    "ModuleEditor",
    "Term",
    "block",
    "clause",
    "const",
    "data",
    "dataflow",
    "else_",
    "function",
    "function_type",
    "if_",
    "let",
    "match",
    "match_cast",
    "module",
    "op",
    "output",
    "ref",
    "ref_read",
    "ref_write",
    "result",
    "ret",
    "tensor",
    "then",
    "tuple_",
]
