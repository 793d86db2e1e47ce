"""When two failures with one symptom are taken to have one cause."""

from collections.abc import Iterable

from ircheck.targets.kit.registry import format_name_of


def is_crowded(symptom: str) -> bool:
    """Whether many bugs may hide behind it: the culprit is a whole compiler, and gives no message."""
    culprit, _, rest = symptom.partition(": ")
    return format_name_of(culprit) is not None and rest.split()[0] in ("wrong-result", "abort")


def same_cause(symptom: str, left: Iterable[str], right: Iterable[str]) -> bool:
    """Whether the ingredients of two reduced programs fail to tell them apart."""
    one, other = set(left), set(right)
    if is_crowded(symptom):
        return one <= other or other <= one
    return not one or not other or not one.isdisjoint(other)
