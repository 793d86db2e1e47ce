"""Runs in the user's TVM environment, so it needs only TVM, NumPy and Python 3.8."""

from __future__ import annotations

import base64
import contextlib
import functools
import json
import logging
from typing import Any


class Service:
    """Each public method is a request. A module is named by its text and the code of its passes."""

    def __init__(self) -> None:
        import numpy
        import tvm.relay

        # Advice on tuning would be taken for a diagnostic.
        logging.disable(logging.WARNING)
        self._np, self._tvm, self._relay = numpy, tvm, tvm.relay
        self._module = functools.lru_cache(64)(self._make_module)
        self._executor = functools.lru_cache(4)(self._make_executor)
        # TVM's first error reads its symbol table, which is too slow for every child to repeat.
        with contextlib.suppress(Exception):
            tvm.IRModule().get_global_var("missing")

    def version(self) -> str:
        return str(self._tvm.__version__)

    def examine(self, text: str, passes: list[str]) -> dict[str, Any]:
        """The module's hash, or why it is ill-formed. Any other failure is the parser's or the pass's."""
        try:
            return {"hash": self._tvm.ir.structural_hash(self._module(text, json.dumps(passes)))}
        except _IllFormed as error:
            return {"problem": str(error)}

    def show(self, text: str, passes: list[str]) -> str:
        """The printer keeps six digits of a float, so a comment after each gives the rest."""

        def exactly(expr: Any) -> str:
            if isinstance(expr, self._relay.Constant) and not expr.data.shape and "float" in expr.data.dtype:
                return f"/*={expr.data.numpy().item()!r}*/"
            if isinstance(expr, self._relay.Call) and hasattr(expr.attrs, "keys"):
                names = [name for name in ("a_min", "a_max", "alpha", "epsilon") if hasattr(expr.attrs, name)]
                return "".join(f"/*{name}={getattr(expr.attrs, name)!r}*/" for name in names)
            return ""

        return str(self._module(text, json.dumps(passes)).astext(True, exactly))

    def source(self, text: str, passes: list[str]) -> str:
        """As the last pass left it, well formed or not."""
        printed = str(self._unchecked(text, passes).astext(False, lambda _: ""))
        return printed.partition("/* For debugging purposes")[0].rstrip()

    def build(self, text: str, passes: list[str], kind: str) -> None:
        self._executor(text, json.dumps(passes), kind)

    def run(self, text: str, passes: list[str], kind: str, args: list[Any]) -> Any:
        main, module = self._executor(text, json.dumps(passes), kind)
        known = {
            each.name_hint: each for data in module.type_definitions.values() for each in data.constructors
        }
        return self._to_json(main(*[self._from_json(arg, known, kind) for arg in args]))

    def _unchecked(self, text: str, passes: list[str]) -> Any:
        if not passes:
            return self._relay.parse(text)
        # Some passes change the module that they are given.
        before = self._module(text, json.dumps(passes[:-1])).clone()
        return eval(passes[-1], {"relay": self._relay})(before)

    def _make_module(self, text: str, passes: str) -> Any:
        module = self._unchecked(text, json.loads(passes))
        if passes == "[]":
            return module
        if not all(map(self._relay.analysis.well_formed, module.functions.values())):
            raise _IllFormed("a variable is bound twice, or used outside its scope")
        try:
            return self._relay.transform.InferType()(module)
        except self._tvm.TVMError as error:
            raise _IllFormed(error) from None

    def _make_executor(self, text: str, passes: str, kind: str) -> Any:
        module = self._module(text, passes).clone()
        return self._relay.create_executor(kind, module, target="llvm").evaluate(), module

    def _from_json(self, value: Any, constructors: dict[str, Any], kind: str) -> Any:
        if "dtype" in value:
            data = self._np.frombuffer(base64.b64decode(value["bytes"]), value["dtype"])
            return self._tvm.nd.array(data.reshape(value["shape"]))
        fields = [
            self._from_json(each, constructors, kind) for each in value.get("tuple", value.get("fields"))
        ]
        if "tuple" in value:
            return self._tvm.runtime.container.tuple_object(fields)
        made = constructors[value["ctor"]]
        if kind == "vm":
            return self._tvm.runtime.container.ADT(made.tag, fields)
        return self._relay.backend.interpreter.ConstructorValue(made.tag, fields, made)

    def _to_json(self, value: Any) -> Any:
        """The VM does not tell a tuple from a data value, so that is left to whoever knows the type."""
        if isinstance(value, self._tvm.nd.NDArray):
            array = value.numpy()
            return {"dtype": str(array.dtype), "shape": list(array.shape), "data": array.ravel().tolist()}
        if isinstance(value, self._relay.backend.interpreter.ConstructorValue):
            return {"tag": value.tag, "fields": [self._to_json(each) for each in value.fields]}
        if isinstance(value, self._tvm.runtime.container.ADT):
            return {"tag": value.tag, "fields": [self._to_json(each) for each in value]}
        return {"opaque": type(value).__name__}


class _IllFormed(Exception):
    pass
