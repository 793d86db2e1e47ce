"""The two ways in which `intervals.py` bounds a float: interval arithmetic, and a noisy second run."""
