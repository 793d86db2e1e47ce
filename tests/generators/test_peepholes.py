from ircheck import ir
from ircheck.campaign.options import profile_for
from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT
from ircheck.generators.peepholes import peephole_program
from ircheck.inference import check
from ircheck.interpreter import interpret


def test_peephole_programs_are_well_formed_and_never_trap():
    for seed in range(40):
        program = peephole_program(SeededChoices(seed), DEFAULT)
        check(program.module)
        assert all(interpret(program.module, args).result() for args in program.inputs)


def test_they_keep_within_the_profile():
    profile = profile_for({"operators": ["add", "less"], "dtypes": ["int8"]})
    body = peephole_program(SeededChoices(0), profile).module.main.body
    assert {node.op for node in ir.walk(body) if isinstance(node, ir.OpCall)} == {"add"}
    assert peephole_program(SeededChoices(0), profile_for({"operators": ["exp"]})) is None
