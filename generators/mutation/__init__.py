"""Programs made from the user's own by a few random edits, each of which keeps the module checked.

An edit changes the expression at a `sites.Site` into another of the same type. `surroundings` gives it the
generator's context there. To add a kind of edit, write one and list it in `program.py`.
"""

from ircheck.generators.mutation.program import mutated_at

__all__ = ["mutated_at"]
