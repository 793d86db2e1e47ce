from support.optimizes import module_of

from ircheck.inference import check
from ircheck.ir import Module
from ircheck.ir.equality import structurally_equal
from ircheck.passes import copy_functions


def test_copy_is_equal_and_shares_no_variable_type_parameter_or_dimension():
    module = module_of("""def @main(%x: Tensor[(n), int32], %y: Tensor[(?), int32]) {
        let %same = fn [A](%a: A) { match ((%a,)) { (%b,) => %b } };
        let %z = match_cast(%y, Tensor[(m), int32]);
        (%same(%x), sum(%z))
    }""")
    copy = copy_functions(module)
    assert structurally_equal(copy, module)
    # The checker refuses a module that binds anything twice.
    check(Module({"main": module.main, "copy": copy.main}))
