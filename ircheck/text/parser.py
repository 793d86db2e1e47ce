"""Text to a checked module: reads a file and all that it imports, then infers the types."""

import functools
from importlib import resources
from pathlib import Path

from lark import Token

from ircheck.inference import infer
from ircheck.ir.errors import CheckError, InputError
from ircheck.ir.nodes import Module
from ircheck.ir.stack import tree_work
from ircheck.text.limits import MAX_IMPORT_DEPTH
from ircheck.text.metadata import DEVICE, read_metadata
from ircheck.text.names import DTYPE_SPELLINGS, unspell
from ircheck.text.read_constants import read_value
from ircheck.text.read_functions import FunctionReader
from ircheck.text.read_names import suggestion
from ircheck.text.read_types import TypeReader
from ircheck.text.reading import Definitions, Reading
from ircheck.text.source import FilePath, Source, SourceError
from ircheck.text.syntax import syntax_tree

VERSION = "0.0.5"
_PRELUDE = Path(str(resources.files(__package__).joinpath("prelude.rly")))


def parse(text: str, path: FilePath | None = None) -> Module:
    """The checked module, or a SourceError. `path` names the text in errors, and anchors its imports."""
    return parse_source(Source(text, path))


def parse_file(path: FilePath) -> Module:
    return parse_source(Source.read(path))


@functools.cache
def prelude() -> Module:
    """Lists, options and trees, with the usual functions on them. In text: `import prelude`."""
    return parse_file(_PRELUDE)


@tree_work()
def parse_source(source: Source) -> Module:
    loader = _Loader()
    loader.load(source)
    definitions = loader.definitions
    _check_type_uses(definitions)
    try:
        return infer(Module(definitions.functions, definitions.types, tuple(definitions.devices)))
    except CheckError as error:
        known = (definitions.places[node] for node in error.trail if node in definitions.places)
        where, at = next(known, (source, 0))
        raise where.error(at, error.message, error.hint) from None


def _check_type_uses(definitions: Definitions) -> None:
    for source, token, given in definitions.type_uses:
        typedef = definitions.types.get(unspell(token))
        if typedef is None:
            hint = suggestion(token, [*definitions.types, *DTYPE_SPELLINGS])
            raise source.error(
                token, f"no type is called {token}", "write ref(T)" if token == "Ref" else hint
            )
        if given != len(typedef.type_params):
            raise source.error(
                token, f"{token} takes {len(typedef.type_params)} type argument(s), got {given}"
            )


class _Loader:
    def __init__(self) -> None:
        self.definitions = Definitions()
        self.open: list[Path | None] = []
        self.finished: set[Path | None] = set()

    def load(self, source: Source) -> None:
        self.open.append(source.path and source.path.resolve())
        version, *items = syntax_tree(source).children
        if version and version.children != ["version", f'"{VERSION}"']:
            raise source.error(version.children[0], f'the header must be #[version = "{VERSION}"]')
        reading = Reading(source, read_metadata(source), self.definitions)
        self.definitions.devices.update(dict.fromkeys(reading.metadata.get(DEVICE, [])))
        types = TypeReader(reading)
        functions = FunctionReader(reading, types)
        for item in items:
            if item.data == "definition":
                functions.definition(item)
            elif item.data == "typedef":
                types.typedef(item)
            else:
                self.import_(reading, item.children[0])
        self.finished.add(self.open.pop())

    def import_(self, reading: Reading, token: Token) -> None:
        source = reading.source
        folder = source.path.parent if source.path else Path()
        path = _PRELUDE if token.type == "NAME" else folder / read_value(reading, token)
        try:
            if not path.is_file():
                raise InputError(f"{path} is not a file")
            if (resolved := path.resolve()) in self.finished:
                return
            if resolved in self.open:
                cycle = [each.name for each in self.open[self.open.index(resolved) :] if each]
                raise InputError(f"the imports form a cycle: {' -> '.join([*cycle, resolved.name])}")
            if len(self.open) > MAX_IMPORT_DEPTH:
                raise InputError(f"imports nest deeper than the limit of {MAX_IMPORT_DEPTH} files")
            imported = Source.read(path)
        except SourceError:
            raise
        except (InputError, OSError) as error:
            raise source.error(token, f"cannot import {token}: {error}") from None
        self.load(imported)
