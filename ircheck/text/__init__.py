"""Programs, values and case files as text: Relay's format, with our extensions.

`parse` gives a checked module or a `SourceError`; `to_text` writes one so that `parse` gives it back.
"""

from ircheck.text.case_files import Case, CaseFile, format_case_file, parse_case_file, read_case_file
from ircheck.text.deep_json import dump_json, load_json
from ircheck.text.parser import parse, parse_file, prelude
from ircheck.text.printer import to_text
from ircheck.text.source import SourceError
from ircheck.text.values import format_value, value_from_json, value_to_json

__all__ = [
    "Case",
    "CaseFile",
    "SourceError",
    "dump_json",
    "format_case_file",
    "format_value",
    "load_json",
    "parse",
    "parse_case_file",
    "parse_file",
    "prelude",
    "read_case_file",
    "to_text",
    "value_from_json",
    "value_to_json",
]
