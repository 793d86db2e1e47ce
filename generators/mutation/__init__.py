"""Programs made from the user's own by a few random edits, each of which keeps the module checked.

An edit changes the expression at a `sites.Site` into another of the same type. `surroundings` gives it the
generator's context there. To add a kind of edit, write one and list it in `program.py`. `retyping` changes
types too, with the edits of graph programs.
"""

from ircheck.generators.mutation.program import mutated_at, variant_at

__all__ = ["mutated_at", "variant_at"]
