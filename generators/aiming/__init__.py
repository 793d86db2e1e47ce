"""Aims programs at a pass: scout for what it rewrites, cut that down to a trigger, and vary the trigger.

All here is a pure function of its arguments. The campaign calls the pass, and decides where the time goes.
"""

from ircheck.generators.aiming.naming import rewrite_key, rewrite_kind
from ircheck.generators.aiming.normal_form import really_rewrote
from ircheck.generators.aiming.scouts import Hints, scout_at
from ircheck.generators.aiming.triggers import find_triggers
from ircheck.generators.aiming.variants import vary

__all__ = ["Hints", "find_triggers", "really_rewrote", "rewrite_key", "rewrite_kind", "scout_at", "vary"]
