"""From failures to findings: `triage` tells the `known` from the new, and has `minimize` reduce those."""
