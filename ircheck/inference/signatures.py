"""Rules for what a function declares: its dimensions, attributes and visibility."""

from collections.abc import Sequence

from ircheck.ir.dims import DimVar
from ircheck.ir.errors import CheckError
from ircheck.ir.nodes import Function, Module
from ircheck.ir.types import Type, exposed_tensors


def check_dims_stand_alone(names: Sequence[DimVar], types: Sequence[Type]) -> None:
    for name in names:
        if not any(name in tensor.shape for each in types for tensor in exposed_tensors(each)):
            raise CheckError(
                f"nothing gives the dimension {name} a size: it must stand alone in a tensor's shape"
            )


def check_attributes(function: Function) -> None:
    attrs = function.attrs
    if not attrs:
        return
    for name in ("global_symbol", "Compiler", "Composite"):
        if name in attrs and not isinstance(attrs[name], str):
            raise CheckError(f"the attribute {name} must be a string")
    if function.private and "global_symbol" in attrs:
        raise CheckError("a private function cannot have an exported name (global_symbol)")
    if "Compiler" in attrs and "global_symbol" not in attrs:
        raise CheckError("a function with a Compiler needs a global_symbol for that back end to look up")
    if "Composite" in attrs and "." not in attrs["Composite"]:
        raise CheckError(f'Composite must be "backend.pattern", got {attrs["Composite"]!r}')
    count = attrs.get("num_input", 0)
    if type(count) is not int or not 0 <= count <= len(function.params):
        raise CheckError(f"num_input must be from 0 to the number of parameters, got {count!r}")


def check_exports(module: Module) -> None:
    main = module.functions.get("main")
    if main is not None and (main.private or main.type_params):
        raise CheckError("@main cannot be private or have type parameters", main)
    owners: dict[str, str] = {}
    for name, function in module.functions.items():
        symbol = function.attrs.get("global_symbol")
        if symbol is not None and owners.setdefault(symbol, name) != name:
            raise CheckError(f"@{owners[symbol]} and @{name} are both exported as {symbol!r}", function)
