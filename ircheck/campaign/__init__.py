"""The campaign core that the command and the pytest plugin share.

`options` resolves what the user asked for, and `start` makes a campaign of it. `loop` hands program numbers
to workers (`pool`), each of which makes a program and walks it (`trial`). `summary` counts, `verdict` says
whether that is enough to pass, and `store` writes it down.

`subjects/` finds what is tested, `examine/` takes one program through it in a `sandbox/`, `aiming/` chooses
programs for a pass, and `findings/` explains failures.
"""
