"""What must hold of a module after every pass."""

from dataclasses import replace

from ircheck.inference import check
from ircheck.ir.dims import ANY
from ircheck.ir.equality import first_difference, structurally_equal
from ircheck.ir.errors import CheckError, InputError
from ircheck.ir.nodes import Module
from ircheck.ir.traverse import reachable_globals
from ircheck.ir.types import DataType, TensorType, TupleType, Type, same_type, walk_type
from ircheck.text import parse, to_text


def ill_formed(module: Module) -> str | None:
    try:
        check(module)
    except CheckError as error:
        return error.message
    return None if "main" in module.functions else "there is no @main"


def type_change(before: Module, after: Module) -> str | None:
    if same_type(before.main.type, after.main.type):
        return redefined_type(before, after)
    return f"@main had the type {before.main.type}, and now has {after.main.type}"


def incomparable(before: Module, after: Module) -> str | None:
    """Like `type_change`, but one result may have `?` or a name where the other has another size."""

    def agreed(module: Module, other: Module) -> Module:
        result = _vaguer(module.main.result_type, other.main.result_type)
        return replace(module, functions={"main": replace(module.main, result_type=result)})

    return type_change(agreed(before, after), agreed(after, before)) and type_change(before, after)


def _vaguer(type_: Type, other: Type) -> Type:
    if (
        isinstance(type_, TupleType)
        and isinstance(other, TupleType)
        and len(type_.fields) == len(other.fields)
    ):
        return TupleType(tuple(map(_vaguer, type_.fields, other.fields)))
    if (
        isinstance(type_, TensorType)
        and isinstance(other, TensorType)
        and len(type_.shape) == len(other.shape)
    ):
        sizes = zip(type_.shape, other.shape, strict=True)
        shape = [ours if isinstance(ours, int) and isinstance(theirs, int) else ANY for ours, theirs in sizes]
        return TensorType(tuple(shape), type_.dtype)
    return type_


def redefined_type(before: Module, after: Module) -> str | None:
    """Data types compare by name, so those that `@main` takes or gives must also keep their constructors."""
    pending: list[Type] = [] if before.types is after.types else [after.main.type]
    unseen = dict(before.types)
    while pending:
        for type_ in walk_type(pending.pop()):
            if isinstance(type_, DataType) and (old := unseen.pop(type_.name, None)):
                new = after.types[type_.name]
                fields = {each.name: each.fields for each in new.constructors}
                if len(old.type_params) != len(new.type_params) or fields != {
                    each.name: each.field_types(new.type_params) for each in old.constructors
                }:
                    return f"@main's type holds {type_.name}, whose definition has changed"
                pending += [field for each in fields.values() for field in each]
    return None


def unreached_changes(before: Module, after: Module) -> list[str]:
    """The functions that differ, if no run of `@main` can show that: it reaches none of them."""
    reached = reachable_globals(before, ["main"])
    kept = [name for name in before.functions if name in after.functions]
    if set(kept).issubset(reached):
        return []
    changed = [x for x in kept if not structurally_equal(before.functions[x], after.functions[x])]
    return changed if set(changed).isdisjoint(reached) else []


def round_trip_difference(module: Module) -> str | None:
    try:
        again = parse(to_text(module))
    except InputError as error:
        return f"its printed form is refused: {error}"
    place = first_difference(module, again)
    return place and f"its printed form parses as another module, at {place}"
