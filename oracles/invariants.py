"""What must hold of a module after every pass."""

from ircheck.inference import check
from ircheck.ir.equality import first_difference
from ircheck.ir.errors import CheckError, InputError
from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, Type, same_type, walk_type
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


def round_trip_difference(module: Module) -> str | None:
    try:
        again = parse(to_text(module))
    except InputError as error:
        return f"its printed form is refused: {error}"
    place = first_difference(module, again)
    return place and f"its printed form parses as another module, at {place}"
