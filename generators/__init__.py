"""Well-typed programs and their inputs, made from a source of choices with no filtering.

`program_at` is the seeded driver. `ircheck.generators.strategies` runs the same code under Hypothesis.
To add a kind of statement or expression, write a production and list it in `grammar.py`.
"""

from ircheck.generators.graphs import graph_at
from ircheck.generators.inputs import generate_inputs
from ircheck.generators.profile import DEFAULT, PROFILES, Profile
from ircheck.generators.program import Program, program_at

__all__ = ["DEFAULT", "PROFILES", "Profile", "Program", "generate_inputs", "graph_at", "program_at"]
