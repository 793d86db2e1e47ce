"""Counts that add up across programs, workers and campaigns."""

from collections import defaultdict
from collections.abc import Mapping


class Tally:
    """Named tables of named amounts. An amount that was never added to is 0."""

    def __init__(self, tables: Mapping[str, Mapping[str, float]] | None = None) -> None:
        self.tables: defaultdict[str, dict[str, float]] = defaultdict(dict)
        self.add_tables(tables or {})

    def add(self, table: str, name: str, amount: float = 1) -> None:
        amounts = self.tables[table]
        amounts[name] = amounts.get(name, 0) + amount

    def mark(self, table: str, *names: str) -> None:
        """For one program's tally: it counts once, however often it is marked."""
        self.tables[table].update(dict.fromkeys(names, 1))

    def unjudge(self, reason: str) -> None:
        """For one program's tally, when its failure turns out to say nothing of what is under test."""
        self.tables.pop("rewritten", None)
        self.tables["programs"].update(judged=0, inconclusive=1)
        self.add("inconclusive", reason)

    def add_tables(self, tables: Mapping[str, Mapping[str, float]]) -> None:
        for table, amounts in tables.items():
            for name, amount in amounts.items():
                self.add(table, name, amount)

    def get(self, table: str, name: str) -> float:
        return self.tables[table].get(name, 0)

    def table(self, table: str) -> dict[str, float]:
        return dict(sorted(self.tables[table].items()))
