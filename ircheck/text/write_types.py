"""Writes types and type definitions."""

from collections.abc import Iterable, Mapping, Sequence

from ircheck.ir import types as t
from ircheck.ir.dims import DimVar, Factor, format_dim
from ircheck.ir.nodes import TypeDef
from ircheck.ops import OPERATORS
from ircheck.text.names import Namer, spell


def spell_constructor(name: str) -> str:
    return spell(name, taken=OPERATORS)


class TypeWriter:
    """Serves one definition, in which it keeps all type parameters and dimensions apart."""

    def __init__(self, typedefs: Mapping[str, TypeDef]) -> None:
        self._name = Namer(taken=typedefs)

    def typedef(self, typedef: TypeDef) -> str:
        head = f"type {spell(typedef.name)}{self.params(typedef.type_params)}"
        constructors = [
            spell_constructor(each.name) + (f"({self.types(each.fields)})" if each.fields else "")
            for each in typedef.constructors
        ]
        return f"{head} {{ {', '.join(constructors)} }}" if constructors else f"{head} {{}}"

    def params(self, params: Sequence[t.TypeVar]) -> str:
        return f"[{self.types(params)}]" if params else ""

    def annotation(self, sign: str, type_: t.Type) -> str:
        """TVM has no spelling for a reference type, so one goes in a comment that only our parser reads."""
        if any(isinstance(part, t.RefType) for part in t.walk_type(type_)):
            return f" /*: {self.type(type_)} */"
        return f"{sign} {self.type(type_)}"

    def types(self, types: Iterable[t.Type]) -> str:
        return ", ".join([self.type(each) for each in types])

    def type(self, type_: t.Type) -> str:
        match type_:
            case t.TensorType() if type_.shape:
                dims = [format_dim(dim, self._factor) for dim in type_.shape]
                return f"Tensor[({', '.join(dims)}), {type_.dtype}]"
            case t.TupleType():
                return f"({self.types(type_.fields)}{',' * (len(type_.fields) == 1)})"
            case t.DataType():
                return spell(type_.name) + (f"[{self.types(type_.args)}]" if type_.args else "")
            case t.FuncType():
                generics = self.params(type_.type_params)
                return f"fn {generics}({self.types(type_.params)}) -> {self.type(type_.result)}"
            case t.RefType():
                return f"ref({self.type(type_.content)})"
            case t.TypeVar():
                return self._name(type_, type_.name)
            case _:
                return str(type_)

    def _factor(self, factor: Factor) -> str:
        return self._name(factor, factor.name) if isinstance(factor, DimVar) else str(factor)
