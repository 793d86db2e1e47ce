"""Spends a campaign's time where a pass acts. docs/reference/aiming.md has the method.

`aimer` scouts, and varies the `triggers` that earlier programs found. `hints` and `lines` look inside a pass.
"""
