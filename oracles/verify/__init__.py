"""Whether a transformation is right for all inputs. docs/reference/verify.md says what each verdict promises.

`deciding` takes the steps in order. `unbounded` asks for a proof at every size, and `bounded` for one within
bounds. Only a `pair` that differs on the interpreter is ever a counterexample.
"""

from ircheck.oracles.symbolic.limits import Bounds
from ircheck.oracles.verify.deciding import verify
from ircheck.oracles.verify.verification import VERDICTS, Verification

__all__ = ["VERDICTS", "Bounds", "Verification", "verify"]
