"""What a user asks of generated programs, and the part of it that one program draws on."""

import functools
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ircheck.choices import Choices
from ircheck.ir.dtypes import DTYPES, FLOATS, SIGNED, UNSIGNED
from ircheck.ir.errors import InputError
from ircheck.ir.names import unknown_name
from ircheck.ir.types import CONDITION, DataType, FuncType, Type
from ircheck.ops import OPERATORS, Operator
from ircheck.targets.dialect import NATIVE, Dialect
from ircheck.targets.interface import EVERYTHING, FEATURES, Support

# The operators that are features too.
ANNOTATIONS = {"debug": "debug", "on_device": "device"}


@dataclass(frozen=True, slots=True)
class Profile:
    """`size` is roughly the number of nodes, and `inputs` the number of argument lists for each program.

    With `swarm`, each batch of programs leaves out a random part of what `support` allows.
    Programs keep to what `dialect` can say, and `support` is narrowed to that.
    """

    size: int = 72
    support: Support = EVERYTHING
    swarm: bool = True
    inputs: int = 3
    dialect: Dialect = NATIVE

    def __post_init__(self) -> None:
        for name, count in (("size", self.size), ("inputs", self.inputs)):
            if count < 1:
                raise InputError(f"a profile needs {name} to be at least 1, got {count}")
        object.__setattr__(self, "support", _both(self.support, self.dialect.support))
        dtypes = _allowed(DTYPES, self.support.dtypes)
        if not dtypes:
            raise InputError("a profile needs at least one dtype")
        operators = sorted(self.support.operators or ())
        if operators and not any(dtype in OPERATORS[name].dtypes for name in operators for dtype in dtypes):
            raise InputError(f"none of the operators {', '.join(operators)} takes {' or '.join(dtypes)}")

    def narrowed_to(self, support: Support) -> "Profile":
        """This profile, less what `support` leaves out."""
        return replace(self, support=_both(self.support, support))

    def within(self, dialect: Dialect) -> "Profile":
        """This profile, kept to what `dialect` can say. Ours can say every profile's programs."""
        return self if dialect == NATIVE else replace(self, dialect=dialect)

    def to_json(self) -> dict[str, Any]:
        """A dialect goes by its name, and ours by None."""
        support = {
            key: None if names is None else sorted(names) for key, names in asdict(self.support).items()
        }
        dialect = None if self.dialect == NATIVE else self.dialect.name
        return asdict(self) | {"support": support, "dialect": dialect}

    def operator_dtypes(self) -> dict[str, tuple[str, ...]]:
        """Each operator that programs may call, with the dtypes that they may call it on."""
        features = _allowed(FEATURES, self.support.features)
        off = [name for name, feature in ANNOTATIONS.items() if feature not in features]
        accepts = _inventory(self.support, len(OPERATORS))[1]
        return {name: dtypes for name, dtypes in accepts.items() if name not in off}


def _both(left: Support, right: Support) -> Support:
    # Checked first, since a misspelt name would drop out of the intersection.
    for support in (left, right):
        _require_known("feature", support.features, FEATURES)
        _require_known("operator", support.operators, OPERATORS)
        _require_known("dtype", support.dtypes, DTYPES)
        for operator, _, dtype in (pair.partition(" ") for pair in sorted(support.without)):
            _require_known("operator", frozenset({operator}), OPERATORS)
            _require_known("dtype", frozenset({dtype}), DTYPES)
    return left & right


def _require_known(kind: str, names: frozenset[str] | None, known: Collection[str]) -> None:
    for name in sorted(names or ()):
        if name not in known:
            raise unknown_name(kind, name, known)


def _allowed(names: Collection[str], chosen: frozenset[str] | None) -> tuple[str, ...]:
    return tuple([name for name in names if chosen is None or name in chosen])


@dataclass(frozen=True, slots=True, eq=False)
class Palette:
    """What one program is made of. Glue may use all that is allowed; free choices keep to the favourites."""

    features: frozenset[str]
    dtypes: tuple[str, ...]
    favourite_dtypes: tuple[str, ...]
    # The dtype of counters and of most scalars.
    control_dtype: str
    # Each allowed operator, with the allowed dtypes that it takes.
    accepts: dict[str, tuple[str, ...]]
    favourite_operators: tuple[Operator, ...]
    dialect: Dialect


# The share of swarm programs that keep each feature. Those that others build on are dropped least.
_KEPT = {"if": 0.95, "tuple": 0.95, "dataflow": 0.4, "debug": 0.5, "device": 0.35, "trap": 0.35}
_USUALLY_KEPT = 0.75
# Operators that passes rewrite, or that have many cases, are drawn more often.
_WEIGHTS = {
    **dict.fromkeys(("nn.batch_norm", "nn.layer_norm", "nn.dropout"), 8),
    **dict.fromkeys(("qnn.quantize", "qnn.dequantize"), 9),
    **dict.fromkeys(("nn.conv2d", "concatenate", "reshape", "split"), 5),
    **dict.fromkeys(("strided_slice", "take"), 9),
}
# Drawing a float more often than not keeps the many float-only operators in reach.
_DTYPE_POOL = ("float32", "float32", *FLOATS, *FLOATS, *SIGNED, *UNSIGNED, "bool")
# These features are of little use unless signatures can hold their types. A ref can still be captured.
_SPELLED_BY: dict[str, Type] = {"closure": FuncType((), CONDITION), "match": DataType("T")}


def draw_palette(choose: Choices, profile: Profile, swarm: bool) -> Palette:
    dtypes, accepts, families = _inventory(profile.support, len(OPERATORS))
    unspelled = [name for name, type_ in _SPELLED_BY.items() if not profile.dialect.allows_type(type_)]
    features = tuple([name for name in _allowed(FEATURES, profile.support.features) if name not in unspelled])
    favourites = dtypes
    unusable = set() if _allows_prelude(features, accepts) and not profile.dialect.loops_only else {"prelude"}
    if swarm:
        features = tuple([name for name in features if choose.chance(_KEPT.get(name, _USUALLY_KEPT))])
        families = [family for family in families if choose.chance(0.6)] or families
        pool = [dtype for dtype in _DTYPE_POOL if dtype in dtypes]
        favourites = (choose.one_of(pool), choose.one_of(pool))
    if "dynamic_shape" not in features:
        unusable.add("named_dim")
    if "bool" not in dtypes:
        unusable.add("if")
    return Palette(
        features=frozenset(features) - unusable,
        dtypes=dtypes,
        favourite_dtypes=favourites,
        control_dtype=next(each for each in ("int32", *SIGNED, *UNSIGNED, *FLOATS, "bool") if each in dtypes),
        accepts=accepts,
        favourite_operators=tuple([operator for family in families for operator in family]),
        dialect=profile.dialect,
    )


def _allows_prelude(features: Collection[str], accepts: dict[str, tuple[str, ...]]) -> bool:
    needed = ("if", "tuple", "closure", "global", "recursion", "polymorphism", "match")
    return (
        all(name in features for name in needed)
        and all("int32" in accepts.get(name, ()) for name in ("add", "subtract", "equal", "less_equal"))
        and "bool" in accepts["equal"]
    )


@functools.lru_cache(maxsize=64)
def _inventory(
    support: Support, declared: int
) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]], list[list[Operator]]]:
    """`declared` keys the cache, so that an operator declared later is generated too."""
    dtypes = _allowed(DTYPES, support.dtypes)
    accepts = {}
    families: dict[str, list[Operator]] = {}
    for name in sorted(_allowed(OPERATORS, support.operators)):
        operator = OPERATORS[name]
        taken = [dtype for dtype in operator.dtypes if f"{name} {dtype}" not in support.without]
        accepts[name] = tuple([dtype for dtype in taken if dtype in dtypes])
        if accepts[name] and not operator.transparent:
            families.setdefault(operator.family, []).extend([operator] * _weight(operator))
    return dtypes, accepts, list(families.values())


def _weight(operator: Operator) -> int:
    """Each attribute is one more thing for a kernel to get wrong."""
    return _WEIGHTS.get(operator.name, 1 if operator.scalar else 1 + min(len(operator.attributes), 3))


def _dialects() -> Mapping[str, Dialect]:
    # Imported late, since most commands never ask.
    from ircheck.targets.kit.registry import dialects

    return dialects()


class _DialectProfiles(Mapping[str, Profile]):
    """A profile for each registered dialect. Nothing is looked up until one is asked for."""

    def __getitem__(self, name: str) -> Profile:
        return Profile(dialect=_dialects()[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_dialects())

    def __len__(self) -> int:
        return len(_dialects())


DEFAULT = Profile()
_OWN = {
    "default": DEFAULT,
    "small": Profile(size=25),
    "large": Profile(size=400),
    "tensor": Profile(
        support=Support(frozenset({"tuple", "dynamic_shape", "named_dim", "dataflow", "attributes"}))
    ),
    "control": Profile(
        support=Support(
            frozenset(FEATURES) - {"dynamic_shape", "named_dim"},
            frozenset(name for name, each in OPERATORS.items() if each.scalar or each.transparent),
            frozenset({"bool", "int32"}),
        )
    ),
}
PROFILES: Mapping[str, Profile] = ChainMap(_OWN, _DialectProfiles())  # type: ignore[arg-type]
