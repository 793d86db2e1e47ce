"""How large an input may be. docs/reference/language.md states each of these."""

MAX_FILE_BYTES = 1 << 30
MAX_TENSOR_ELEMENTS = 1 << 28
MAX_NESTING = 1_000
MAX_IMPORT_DEPTH = 64
# The terms and factors of one dimension, multiplied out.
MAX_DIM_SIZE = 256
MAX_NUMBER_LENGTH = 1_000

TOO_DEEP = f"this nests deeper than the limit of {MAX_NESTING} levels"
