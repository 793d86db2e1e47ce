"""Takes one program through passes and targets, for every command.

A `lab` runs the `walk` in a sandbox. The walk follows `routes` in `steps`, makes an `excursion` where a
route enters another compiler, and gives a `failure` or a tally.
"""
