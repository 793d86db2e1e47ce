"""Right and wrong transformations: by name, the parameters of `@main` and its body before and after."""

from support.optimizes import module_of

DEFINITIONS = """
type List[A] { Cons(A, List[A]), Nil }
type Shape { Dot, Line(int32), Box(int32, int32) }
def @length(%l: List[int32]) -> int32 { match (%l) { Cons(_, %t) => 1 + @length(%t), Nil => 0 } }
def @count(%l: List[int32], %n: int32) -> int32 {
  match (%l) { Cons(_, %t) => @count(%t, %n + 1), Nil => %n }
}
def @sum(%l: List[int32]) -> int32 { match (%l) { Cons(%h, %t) => %h + @sum(%t), Nil => 0 } }
def @total(%l: List[int32], %s: int32) -> int32 {
  match (%l) { Cons(%h, %t) => @total(%t, %s + %h), Nil => %s }
}
def @map[A, B](%f: fn (A) -> B, %l: List[A]) -> List[B] {
  match (%l) { Cons(%h, %t) => Cons(%f(%h), @map(%f, %t)), Nil => Nil }
}
def @triangle(%n: int32) -> int32 { if (%n <= 0) { 0 } else { %n + @triangle(%n - 1) } }
def @loop(%n: int32, %s: int32) -> int32 { if (%n <= 0) { %s } else { @loop(%n - 1, %s + %n) } }
def @size(%v: Tensor[(?), int32]) -> int32 { ndarray_size(%v, dtype="int32") }
def @spin(%n: int32) -> int32 { if (%n == 0) { 0 } else { @spin(%n) } }
"""
INT, INTS = "%x: int32", "%x: int32, %y: int32"
BYTES = "%x: int8, %y: int8"
FLOAT, FLOATS = "%x: float32", "%x: float32, %y: float32"
CHOICE = "%c: bool, %x: int32, %y: int32"
VECTOR, MATRIX = "%v: Tensor[(3), int32]", "%m: Tensor[(2, 2), int32]"
DYNAMIC, NAMED = "%v: Tensor[(?), int32]", "%v: Tensor[(n), int32], %w: Tensor[(n), int32]"
LIST, SHAPE = "%l: List[int32]", "%s: Shape"
ALIASED = "let %a = ref(%x); let %b = if (%c) { %a } else { ref(0) };"
COUNTER = "let %r = ref(%x); let %bump = fn () { ref_write(%r, ref_read(%r) + 1) };"


def modules(params, *bodies):
    return [module_of(f"{DEFINITIONS}def @main({params}) {{ {body} }}") for body in bodies]


WRONG = {
    "add zero to a float": (FLOAT, "%x + 0f", "%x"),
    "multiply a float by zero": (FLOAT, "%x * 0f", "0f"),
    "subtract a float from itself": (FLOAT, "%x - %x", "0f"),
    "divide a float by itself": (FLOAT, "%x / %x", "1f"),
    "a float equals itself": (FLOAT, "%x == %x", "True"),
    "negate by subtraction": (FLOAT, "0f - %x", "negative(%x)"),
    "reassociate floats": (f"{FLOATS}, %z: float32", "(%x + %y) + %z", "%x + (%y + %z)"),
    "divide by a reciprocal": (FLOAT, "%x / 3f", "%x * 0.33333334f"),
    "invert a float comparison": (FLOATS, "logical_not(%x < %y)", "%x >= %y"),
    "maximum by a comparison": (FLOATS, "maximum(%x, %y)", "where(%x > %y, %x, %y)"),
    "square a root": (FLOAT, "sqrt(%x) * sqrt(%x)", "%x"),
    "round by adding a half": (FLOAT, "round(abs(%x))", "floor(abs(%x) + 0.5f)"),
    "cancel exp and log": (FLOAT, "log(exp(%x))", "%x"),
    "go through float16": (FLOAT, 'cast(cast(%x, dtype="float16"), dtype="float32")', "%x"),
    "go through float32": (INT, 'cast(cast(%x, dtype="float32"), dtype="int32")', "%x"),
    "one float is special": (FLOAT, "if (%x * 2f == 1234.5f) { 1 } else { 0 }", "0"),
    "sigmoid rounds once": (FLOAT, "sigmoid(%x)", "1f / (1f + exp(negative(%x)))"),
    "adding one makes it greater": (INT, "%x + 1 > %x", "True"),
    "halve by a shift": (INT, "%x / 2", "right_shift(%x, 1)"),
    "remainder by a mask": (INT, "mod(%x, 4)", "bitwise_and(%x, 3)"),
    "floor a quotient": (INT, "%x / 3", "floor_divide(%x, 3)"),
    "cancel a factor": (INT, "%x * 4 / 4", "%x"),
    "abs is never negative": (INT, "abs(%x) >= 0", "True"),
    "compare by subtraction": (INTS, "%x < %y", "%x - %y < 0"),
    "widen after adding": (
        BYTES,
        'cast(%x + %y, dtype="int32")',
        'cast(%x, dtype="int32") + cast(%y, dtype="int32")',
    ),
    "shift there and back": (INT, "right_shift(left_shift(%x, 1), 1)", "%x"),
    "one integer is special": (INT, "if (%x == 1234567) { 1 } else { %x }", "%x"),
    "a product is special": (INT, "if (%x * 31 + 7 == 1000) { 1 } else { 0 }", "0"),
    "hoist a division": (
        INTS,
        "if (%y == 0) { 0 } else { %x / %y }",
        "let %q = %x / %y; where(%y == 0, 0, %q)",
    ),
    "add a rare trap": (INT, "%x", "let %q = 1 / (%x - 987654); %x"),
    "move a read across a write to an alias": (
        CHOICE,
        f"{ALIASED} ref_write(%b, %y); ref_read(%a)",
        f"{ALIASED} let %old = ref_read(%a); ref_write(%b, %y); %old",
    ),
    "swap writes to aliases": (
        CHOICE,
        f"{ALIASED} ref_write(%a, 1); ref_write(%b, 2); ref_read(%a)",
        f"{ALIASED} ref_write(%b, 2); ref_write(%a, 1); ref_read(%a)",
    ),
    "drop a write in a closure": (INT, f"{COUNTER} %bump(); ref_read(%r)", f"{COUNTER} ref_read(%r)"),
    "hoist a write out of a branch": (
        INT,
        f"{COUNTER} if (%x != 424242) {{ %bump() }} else {{ () }}; ref_read(%r)",
        f"{COUNTER} %bump(); ref_read(%r)",
    ),
    "share two cells": (INT, "let %a = ref(0); let %b = ref(0); ref_write(%a, %x); ref_read(%b)", "%x"),
    "call the wrong closure": (
        INT,
        "(if (%x == 55555) { fn (%a: int32) { %a + 1 } } else { fn (%b: int32) { %b } })(%x)",
        "%x",
    ),
    "drop a rare debug call": (INT, "if (%x == 31337) { debug(%x) } else { %x }", "%x"),
    "add a debug call": (INT, "%x", "debug(%x)"),
    "swap debug calls": (INTS, "debug(%x) + debug(%y)", "debug(%y) + debug(%x)"),
    "swap fields": (SHAPE, "%s", "match (%s) { Box(%a, %b) => Box(%b, %a), _ => %s }"),
    "drop a clause": (SHAPE, "match (%s) { Dot => 0, _ => 1 }", "match? (%s) { Dot => 0, Line(_) => 1 }"),
    "change a constructor": (INT, "Line(%x)", "if (%x == 777777) { Dot } else { Line(%x) }"),
    "miscount a list of four": (LIST, "@length(%l)", "minimum(@length(%l), 3)"),
    "go wrong at the seventh turn": (INT, "@triangle(%x)", "if (%x == 7) { 0 } else { @triangle(%x) }"),
    "start the sum at one": (INT, "@triangle(%x)", "@loop(%x, 1)"),
    "never end": (INT, "0", 'let %unused = @spin(cast(%x == 99999, dtype="int32")); 0'),
    "drop a transpose": (MATRIX, "transpose(%m)", "%m"),
    "sum the other axis": (MATRIX, "sum(%m, axis=[0])", "sum(%m, axis=[1])"),
    "commute a product of matrices": (MATRIX, "nn.matmul(%m, %m + 1)", "nn.matmul(%m + 1, %m)"),
    "take the maximum by negation": (VECTOR, "max(%v)", "negative(min(negative(%v)))"),
    "sort the other way": (VECTOR, "sort(%v)", "sort(%v, is_ascend=False)"),
    "wrap an index": (f"{VECTOR}, {INT}", "take(%v, %x)", 'take(%v, %x, mode="wrap")'),
    "assume an element": (DYNAMIC, "sum(%v)", "sum(%v) + 0 / @size(%v)"),
    "forget a broadcast": (f"{DYNAMIC}, %w: Tensor[(?), int32]", "%v + %w - %w", "%v"),
    "go wrong at size four": (DYNAMIC, "@size(%v)", "minimum(@size(%v), 3)"),
    "count the non-zeros": (VECTOR, "@size(squeeze(argwhere(%v - 5000), axis=[1]))", "3"),
}

PROVED = {
    "add zero": (INT, "%x + 0", "%x"),
    "reassociate integers": (f"{INTS}, %z: int32", "(%x + %y) + %z", "%x + (%y + %z)"),
    "distribute a product": (f"{INTS}, %z: int32", "%x * (%y + %z)", "%x * %y + %x * %z"),
    "multiply by a shift": (INT, "%x * 8", "left_shift(%x, 3)"),
    "halve with a correction": (INT, "%x / 2", 'right_shift(%x + cast(%x < 0, dtype="int32"), 1)'),
    "floor a half": (INT, "floor_divide(%x, 2)", "right_shift(%x, 1)"),
    "rebuild from a quotient": (BYTES, "%x / %y * %y + mod(%x, %y)", "%x"),
    "divide by itself, or trap": (INT, "%x / %x", "1"),
    "drop an unused division": (INTS, "let %q = %x / %y; %x", "%x"),
    "follow De Morgan": (
        INTS,
        "bitwise_not(bitwise_and(%x, %y))",
        "bitwise_or(bitwise_not(%x), bitwise_not(%y))",
    ),
    "go through float64": (INT, 'cast(cast(%x, dtype="float64"), dtype="int32")', "%x"),
    "commute floats": (FLOATS, "%x * %y + %x", "%x + %y * %x"),
    "add negative zero": (FLOAT, "%x + -0f", "%x"),
    "multiply a float by one": (FLOAT, "%x * 1f", "%x"),
    "double by adding": (FLOAT, "%x * 2f", "%x + %x"),
    "halve by multiplying": ("%x: float16", "%x / 2f16", "%x * 0.5f16"),
    "test for NaN": (FLOAT, "isnan(%x)", "%x != %x"),
    "share an exponential": (FLOAT, "exp(%x) + exp(%x)", "let %e = exp(%x); %e + %e"),
    "simplify inside tanh": (FLOAT, "tanh(negative(negative(%x)))", "tanh(%x)"),
    "fold an exponential": (FLOAT, "%x + exp(0f)", "%x + 1f"),
    "sink a softmax": (
        "%c: bool, %a: Tensor[(2), float32], %b: Tensor[(2), float32]",
        "if (%c) { nn.softmax(%a) } else { nn.softmax(%b) }",
        "nn.softmax(if (%c) { %a } else { %b })",
    ),
    "branch to select": (CHOICE, "if (%c) { %x } else { %y }", "where(%c, %x, %y)"),
    "invert a branch": (INTS, "if (%x < %y) { %x } else { %y }", "if (%x >= %y) { %y } else { %x }"),
    "use what a branch knows": (INT, "if (%x == 5) { %x * %x } else { 0 }", "if (%x == 5) { 25 } else { 0 }"),
    "forward a write": (INT, "let %r = ref(0); ref_write(%r, %x); ref_read(%r)", "%x"),
    "follow an alias": (CHOICE, f"{ALIASED} ref_write(%b, %y); ref_read(%a)", "if (%c) { %y } else { %x }"),
    "inline a closure that writes": (INT, f"{COUNTER} %bump(); %bump(); ref_read(%r)", "%x + 2"),
    "choose a closure": (
        CHOICE,
        "(if (%c) { fn (%a: int32) { %a + %y } } else { fn (%b: int32) { %b } })(%x)",
        "if (%c) { %x + %y } else { %x }",
    ),
    "merge debug calls": (CHOICE, "if (%c) { debug(%x) } else { debug(%y) }", "debug(where(%c, %x, %y))"),
    "match a known constructor": (INT, "match (Line(%x)) { Line(%a) => %a, _ => 0 }", "%x"),
    "rebuild a value": (SHAPE, "match (%s) { Box(%a, %b) => Box(%a, %b), _ => %s }", "%s"),
    "complete a match": (SHAPE, "match? (%s) { Dot => 1 }", "1"),
    "unroll a known loop": (INT, "%x + @triangle(100)", "%x + 5050"),
    "end a clamped loop": (INT, "@triangle(minimum(%x, 3))", "@loop(minimum(%x, 3), 0)"),
    "transpose twice": (MATRIX, "transpose(transpose(%m))", "%m"),
    "sum in two steps": (MATRIX, "sum(%m)", "sum(sum(%m, axis=[0]))"),
    "dense to matmul": (MATRIX, "nn.dense(%m, %m)", "nn.matmul(%m, transpose(%m))"),
    "take the last of a sort": (VECTOR, "take(sort(%v), 2)", "max(%v)"),
    "count the non-zeros": (
        VECTOR,
        "@size(squeeze(argwhere(%v), axis=[1]))",
        'sum(cast(%v != 0, dtype="int32"))',
    ),
    "reverse twice": (DYNAMIC, "reverse(reverse(%v, axis=0), axis=0)", "%v"),
    "add two sizes": (NAMED, "@size(concatenate((%v, %w)))", "2 * @size(%v)"),
    "cancel with one size": (NAMED, "%v + %w - %w", "%v"),
}

BOUNDED = {
    "accumulate a sum": (INT, "@triangle(%x)", "@loop(%x, 0)"),
    "peel a loop": (INT, "@triangle(%x)", "if (%x <= 0) { 0 } else { %x + @triangle(%x - 1) }"),
    "drop a loop that may not end": (INT, "let %unused = @spin(%x); %x", "%x"),
    "count with an accumulator": (LIST, "@length(%l)", "@count(%l, 0)"),
    "sum with an accumulator": (LIST, "@sum(%l)", "@total(%l, 0)"),
    "map the identity": (LIST, "@map(fn (%a: int32) { %a }, %l)", "%l"),
    "fuse two maps": (
        LIST,
        "@map(fn (%a: int32) { %a + 1 }, @map(fn (%b: int32) { %b * 2 }, %l))",
        "@map(fn (%c: int32) { %c * 2 + 1 }, %l)",
    ),
    "end a running sum": (DYNAMIC, 'take(cumsum(%v), -1, mode="wrap")', "sum(%v)"),
    "measure a range": (INT, '@size(arange(0, %x, 1, dtype="int32"))', "maximum(%x, 0)"),
}
