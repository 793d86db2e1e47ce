"""Edits of a trigger with control flow. A pass on such code is mostly wrong about some effect."""

from dataclasses import replace

from ircheck.choices import Choices
from ircheck.generators.graphs.stateful import VALUE_TYPES, Scribe, value_type
from ircheck.generators.graphs.vocabulary import Vocabulary
from ircheck.generators.mutation.sites import is_fixed, list_sites, replaced, steers
from ircheck.generators.mutation.surroundings import variables_at
from ircheck.inference import check
from ircheck.ir import nodes as n
from ircheck.ir.errors import CheckError
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import RefType, TensorType
from ircheck.ops import call


def is_checked(module: n.Module) -> bool:
    try:
        check(module)
    except CheckError:
        return False
    return True


def with_effects(choose: Choices, module: n.Module, vocabulary: Vocabulary) -> n.Module | None:
    """None if the profile has too little for that, or if it would break a claim of purity."""
    usual = value_type(choose, vocabulary)
    if usual is None:
        return None
    types = [type_of(each) for each in walk(module.main.body) if isinstance(each, n.Var)]
    own = [each for each in types if isinstance(each, TensorType) and each in VALUE_TYPES]
    own = [each for each in own if each.dtype in vocabulary.accepts["add"]]
    scribe = Scribe(choose, vocabulary, choose.one_of(own) if own else usual, module.main.params)
    made = _inside(scribe, module) if choose.chance(0.6 if RefType(scribe.value) in types else 0.3) else None
    made = made or _between(scribe, module)
    made = n.Module({**scribe.functions, **made.functions}, {**scribe.types, **made.types}, made.devices)
    return made if is_checked(made) else None


def _between(scribe: Scribe, module: n.Module) -> n.Module:
    """New statements go between those of `@main`, and what they give joins its result."""
    body = module.main.body
    old, result = (body.bindings, body.result) if isinstance(body, n.Block) else ((), body)
    if "ref" in scribe.vocabulary.features and all(each.var.type != scribe.ref for each in old):
        scribe.bind(n.RefNew(scribe.atom()))
    for binding in old:
        scribe.bindings.append(binding)
        if binding.flow is not n.Flow.PLAIN:
            continue
        # A recursive function may not end on arguments that we make up.
        if binding.var not in walk(binding.value) and not isinstance(binding.value, n.Cast):
            scribe.scope.append(binding.var)
            scribe.history.append(binding.value)
        while scribe.choose.chance(min(2 / len(old), 0.5)):
            scribe.statement()
    fields = result.fields if isinstance(result, n.Tuple) else (result,)
    hidden = {*fields, *[each.var for each in old if each.flow is n.Flow.LOCAL]}
    new = n.block(
        scribe.bindings, n.Tuple((*fields, *[each for each in scribe.observed() if each not in hidden]))
    )
    main = replace(module.main, body=new, result_type=type_of(new))
    return replace(module, functions={**module.functions, "main": main})


def _inside(scribe: Scribe, module: n.Module) -> n.Module | None:
    """Some expression, however deep, comes to have an effect or to see one."""
    choose = scribe.choose
    sites = [
        each for each in list_sites(module, list(module.functions)) if type_of(each.expr) == scribe.value
    ]
    site = choose.one_of(sites) if sites else None
    if site is None or is_fixed(site):
        return None
    scribe.scope, scribe.depth = variables_at(site)[::-1], 1
    value, way = site.expr, choose.below(4)
    if way == 0 and "debug" in scribe.vocabulary.accepts:
        return replaced(module, site, call("debug", value))
    if way == 1 and not steers(site) and (seen := scribe.effect()):
        value = call("add", *choose.shuffled([value, seen]))
    elif way == 2 and (write := scribe.write()):
        scribe.bind(write)
    else:
        scribe.statement()
    return replaced(module, site, n.block(scribe.bindings, value))
