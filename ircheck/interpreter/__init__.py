"""The reference meaning of the language, on NumPy. Where another engine differs, this one is right."""

from ircheck.interpreter.control import outlasts
from ircheck.interpreter.machine import Observer, interpret

__all__ = ["Observer", "interpret", "outlasts"]
