import pytest

from ircheck import InputError
from ircheck.campaign.options import Options, resolve
from ircheck.cli.fuzz import fuzz
from ircheck.targets.kit import registry


@pytest.fixture
def home(tmp_path, monkeypatch):
    table = 'time = 9\nseed = 1\nknown = "k.toml"\nrelay_python = "configured"\n'
    (tmp_path / "pyproject.toml").write_text(f"[tool.ircheck]\n{table}")
    monkeypatch.delenv("IRCHECK_RELAY_PYTHON", raising=False)
    yield tmp_path
    registry.configure(relay_python=None)


def test_the_fixture_and_the_table_take_every_option_of_the_command():
    assert set(fuzz.__annotations__) - {"json", "details", "return"} == set(Options.__annotations__)


def test_later_layers_win_and_a_count_sets_a_time_aside(home):
    chosen = resolve({"seed": 2, "programs": 5}, {"seed": 3, "size": None}, home=home)
    assert chosen == {"seed": 3, "programs": 5, "known": [home / "k.toml"]}


@pytest.mark.parametrize("campaign", [True, False])
def test_a_compilers_place_has_one_precedence(home, monkeypatch, campaign):
    def place(**given):
        resolve(given, home=home, campaign=campaign)
        return registry.options()["relay_python"]

    assert place() == str(home / "configured")
    monkeypatch.setenv("IRCHECK_RELAY_PYTHON", "variable")
    assert (place(), place(relay_python="given")) == ("variable", "given")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"programs": 0}, "programs: .* greater than 0"),
        ({"time": "1"}, "time: "),
        ({"passes": "pe"}, "passes: .*list"),
        ({"operator": ["add"]}, "did you mean operators"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        resolve(given, home=tmp_path)
