"""Errors that mean bad input. The fronts print them with no traceback."""


class InputError(Exception):
    """A program, value, file or option that ircheck refuses."""


class CheckError(InputError):
    """An ill-formed or ill-typed program.

    `trail` holds the IR objects around the fault, innermost first, so that whoever knows where they
    came from (the parser, the builder) can point at the place.
    """

    def __init__(self, message: str, *trail: object, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.trail = list(trail)
