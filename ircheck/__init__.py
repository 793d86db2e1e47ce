"""ircheck finds miscompilations in tensor-program compilers.

Each name here loads on first use, so that `ircheck --help` and unrelated pytest runs start quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ircheck.campaign.subjects.catalog import register as register
    from ircheck.campaign.subjects.commands import command_pass as command_pass
    from ircheck.ir.errors import InputError as InputError
    from ircheck.ir.nodes import Module as Module
    from ircheck.ir.runs import Budget as Budget
    from ircheck.ir.runs import BudgetExhausted as BudgetExhausted
    from ircheck.ir.runs import Hooks as Hooks
    from ircheck.ir.runs import Trap as Trap
    from ircheck.oracles.verify import verify as verify
    from ircheck.passes.interface import Pass as Pass
    from ircheck.targets.interface import Support as Support
    from ircheck.targets.interface import Target as Target
    from ircheck.targets.interface import Unsupported as Unsupported
    from ircheck.targets.kit.registry import load as load
    from ircheck.targets.run import run as run
    from ircheck.testing.sound import assert_sound as assert_sound
    from ircheck.text import parse as parse
    from ircheck.text import to_text as to_text
    from ircheck.text import value_from_json as value_from_json
    from ircheck.text import value_to_json as value_to_json

_HOMES = {
    "Budget": "ir.runs",
    "BudgetExhausted": "ir.runs",
    "Hooks": "ir.runs",
    "InputError": "ir.errors",
    "Module": "ir.nodes",
    "Pass": "passes.interface",
    "Support": "targets.interface",
    "Target": "targets.interface",
    "Trap": "ir.runs",
    "Unsupported": "targets.interface",
    "assert_sound": "testing.sound",
    "command_pass": "campaign.subjects.commands",
    "load": "targets.kit.registry",
    "parse": "text",
    "register": "campaign.subjects.catalog",
    "run": "targets.run",
    "to_text": "text",
    "value_from_json": "text",
    "value_to_json": "text",
    "verify": "oracles.verify",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ircheck' has no attribute {name!r}")
        return getattr(importlib.import_module(f"ircheck.{_HOMES[name]}"), name)
