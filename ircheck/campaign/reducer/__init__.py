"""Shrinks a failing program on the IR, keeping it checked and failing.

Each step lists loose edits of the current program; `repair` makes them checked, and `search` keeps
those that are smaller and still fail. Nothing here uses a pass, since a pass may be what is broken.
"""

from ircheck.campaign.reducer.search import reduce_program

__all__ = ["reduce_program"]
