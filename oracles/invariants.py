"""What must hold of a module after every pass."""

from ircheck.inference import check
from ircheck.ir.equality import first_difference
from ircheck.ir.errors import CheckError, InputError
from ircheck.ir.nodes import Module
from ircheck.ir.types import same_type
from ircheck.text import parse, to_text


def ill_formed(module: Module) -> str | None:
    try:
        check(module)
    except CheckError as error:
        return error.message
    return None if "main" in module.functions else "there is no @main"


def type_change(before: Module, after: Module) -> str | None:
    if same_type(before.main.type, after.main.type):
        return None
    return f"@main had the type {before.main.type}, and now has {after.main.type}"


def round_trip_difference(module: Module) -> str | None:
    try:
        again = parse(to_text(module))
    except InputError as error:
        return f"its printed form is refused: {error}"
    place = first_difference(module, again)
    return place and f"its printed form parses as another module, at {place}"
