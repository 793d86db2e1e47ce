import pytest

from ircheck.oracles.fuel_proofs import prove
from ircheck.passes.partial_eval.fuel import TOP, Lattice


def refutations(lattice):
    return {each.name: each.counterexample for each in prove(lattice) if each.status == "refuted"}


def test_every_obligation_is_proved_of_the_real_lattice():
    statuses = {each.name: each.status for each in prove()}
    assert set(statuses.values()) == {"proved"}
    for law in ("idempotent", "commutative", "associative", "lower-bound", "progress", "rank"):
        assert {f"level-{law}", f"sequence-{law}"} <= set(statuses)
    assert {"sequence-base", "top-gives-way-once", "top-never-nests", "limit-rank"} <= set(statuses)


def test_max_for_min_is_refuted():
    class Rising(Lattice):
        def meet_level(self, held, offered):
            return self.choose(offered > held, offered, held), offered < held

    found = refutations(Rising)["level-lower-bound"]
    assert found["a"] != found["b"]


def test_progress_on_a_tie_is_refuted():
    class Generous(Lattice):
        def meet_level(self, held, offered):
            return super().meet_level(held, offered)[0], offered <= held

    found = refutations(Generous)
    assert found["level-progress"]["a"] == found["level-progress"]["b"]
    assert "sequence-rank" in found


def test_negative_values_are_refuted():
    class Signed(Lattice):
        def magnitude(self, value):
            return 0 if value is None else value

    found = refutations(Signed)
    assert found["measure-natural"]["value"] < 0
    assert found["level-rank"]["b"] < 0


def test_top_inside_a_sequence_is_refuted():
    class Nesting(Lattice):
        def magnitude(self, value):
            return TOP if value is None else super().magnitude(value)

    assert refutations(Nesting)["top-never-nests"]["value_is_known"] is False


class Forgetful(Lattice):
    def step(self, progress, held, offered):
        return self.meet_level(held, offered)


class AlwaysProgressing(Lattice):
    def meet(self, held, offered):
        return super().meet(held, offered)[0], True


class BackToTop(Lattice):
    def meet(self, held, offered):
        return (TOP, False) if offered is TOP else super().meet(held, offered)


class OffByOne(Lattice):
    def remaining(self, allowance, spent):
        return self.clamp(allowance - spent), spent <= allowance


class Impatient(Lattice):
    def measure(self, times, values, patience):
        return (*super().measure(times, values, patience)[:-1], patience)


@pytest.mark.parametrize(
    ("lattice", "law"),
    [
        (Forgetful, "sequence-progress"),
        (AlwaysProgressing, "meet-folds-step"),
        (BackToTop, "top-gives-way-once"),
        (OffByOne, "limit-rank"),
        (Impatient, "measure-natural"),
    ],
)
def test_other_broken_methods_are_refuted(lattice, law):
    assert law in refutations(lattice)


def test_solver_that_runs_out_proves_nothing():
    assert "unknown" in {each.status for each in prove(solver_steps=1)}
