"""The campaign core that the command and the pytest plugin share.

`loop` hands program numbers to workers (`lab`, `sandbox`). A worker generates each program (`trial`) and
takes it along its `routes` (`examine`). `triage` groups the failures, `shrink` reduces one of each group,
and `store` writes them with the `summary`. `replay` does the same for a case file.
"""
