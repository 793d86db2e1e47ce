"""Type inference and well-formedness.

`infer` turns what a person wrote into a checked module; `check` only confirms that a module is one.
"""

from ircheck.inference.checker import check
from ircheck.inference.claims import settle_claims
from ircheck.inference.elaborate import infer

__all__ = ["check", "infer", "settle_claims"]
