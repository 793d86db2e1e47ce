"""How to read the errors of today's TVM."""

from ircheck.targets.kit.errors import ErrorTable

ERRORS = ErrorTable(
    "TVM",
    refusals={
        r"(?i)only supports?\b|not (yet |currently )?(supported|implemented)|unsupported|not support\b": None,
        r"(?i)Cannot find (ffi::|Packed)?Func": "the module calls a function that TVM does not have",
        r"do not work for local functions": "VMShapeLower needs LambdaLift first",
        r"differentiation target must be": "Gradient needs a function whose result is a float scalar",
        # Such a shift is undefined, so TVM may refuse a constant one.
        r"(?i)Shift amount must be": None,
    },
    package="tvm",
    native_suffixes=(".cc", ".h", ".pxi"),
    preamble=r"(\w*Error: )*(Check failed: .*?(is false|vs\. .*?\)) ?:)?\s*(\w*Error: )*",
    program_names="lv|gv|fn|alloc|storage|main|[b-z]",
)
