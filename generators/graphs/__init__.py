"""Graph programs: dense chains and diamonds of operators with no glue between them, as rewrites expect.

`builder` makes one call, `growth` and `idioms` make a `Graph`, `edits` vary one, and `spelling` and `placing`
write it as a module. `stateful` makes the same kind of small, dense program out of refs and closures.
"""

from ircheck.generators.graphs.program import graph_at

__all__ = ["graph_at"]
