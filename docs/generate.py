#!/usr/bin/env python3
"""Generate docs/api.md from the public headers, and the table in docs/parameters.md from libritz.

A header's first comment describes the header. A comment directly above a declaration documents it,
and the declarations that follow it without a blank line.
"""

import argparse
import ctypes
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE_ROOT = Path(__file__).resolve().parent.parent
TABLE_MARKER = "<!-- docs/generate.py writes the rest of this page: run `make docs`. -->\n"
TABLE_HEADING = "| Key | Default | Values | Meaning |\n|---|---|---|---|\n"
API_PREAMBLE = (
    "# API reference\n\n"
    "<!-- docs/generate.py writes this page: edit the headers, and run `make docs`. -->"
)

COMMENT = r"/\*(?:(?!\*/).)*\*/"
BRACES = rf"\{{(?:{COMMENT}|[^{{}}])*\}}"
HEADER_ITEM = re.compile(
    rf"""(?P<comment>{COMMENT})
       | (?P<directive>\#(?:\\\n|[^\n])*)
       | (?P<inline>(?:static\ )?inline[^{{]*)\{{(?:[^\n]*\}}$|.*?^\}})
       | (?P<declaration>\w(?:{COMMENT}|{BRACES}|[^;{{])*;(?:\ *{COMMENT})?)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


@dataclass
class Entry:
    """Adjacent declarations, with the comment above them."""

    comment: str
    names: list[str]
    declarations: list[str]

    @property
    def anchor(self) -> str:
        return "-".join(self.names).lower()


@dataclass
class Header:
    include_name: str
    comment: str
    entries: list[Entry]


class ParameterInfo(ctypes.Structure):
    """The layout of ritz_parameter_info."""

    _fields_ = (
        ("key", ctypes.c_char_p),
        ("description", ctypes.c_char_p),
        ("default_value", ctypes.c_char * 32),
        ("range", ctypes.c_char * 160),
    )


def find_declared_names(declaration: str) -> list[str]:
    """Return the names that a typedef, anonymous enum, function or function-like macro declares."""
    code = re.sub(COMMENT, "", declaration, flags=re.DOTALL).strip()
    if code.startswith("enum"):
        return re.findall(r"[{,]\s*(\w+)", code)
    is_type = code.startswith(("typedef struct", "typedef enum"))
    return re.findall(r"(\w+);$" if is_type else r"(\w+)\(", code)[:1]


def format_declaration(item: re.Match[str]) -> str:
    """Return the item without its body or export macro; "" unless it is a public declaration."""
    if item["directive"]:
        macro = re.match(r"#define ritz_\w+\(.*?\)", item["directive"])
        return macro[0] if macro else ""
    if item["inline"]:  # those that are not static are the C++ overloads behind RITZ_TYPE_OF
        return item["inline"].rstrip() + ";" if item["inline"].startswith("static") else ""
    export_macro = "RITZ_API "
    text = item["declaration"]
    if text.startswith(export_macro):
        return text.removeprefix(export_macro).replace("\n" + " " * len(export_macro), "\n")
    return text


def parse_header(path: Path, include_name: str) -> Header:
    text = path.read_text()
    first_item, *items = HEADER_ITEM.finditer(text)
    if not first_item["comment"]:
        raise SystemExit(f"{path} does not start with a comment")
    entries: list[Entry] = []
    entry = Entry("", [], [])
    for previous, item in itertools.pairwise([first_item, *items]):
        if item["comment"] or text.count("\n", previous.end(), item.start()) > 1:
            entry = Entry(item["comment"] or "", [], [])
        if not item["comment"] and (declaration := format_declaration(item)):
            if not entry.declarations:
                entries.append(entry)
            entry.names += find_declared_names(declaration)
            entry.declarations.append(declaration)
    return Header(include_name, first_item["comment"], entries)


def parse_public_headers() -> list[Header]:
    library = SOURCE_ROOT / "lib"
    names = ["ritz.h", *re.findall(r'#include "(.*)"', (library / "ritz.h").read_text())]
    headers = [parse_header(library / name, name) for name in names]
    return [*headers, parse_header(library / "comm/mpi/ritz_mpi.h", "ritz_mpi.h")]


def format_prose(text: str, anchors: dict[str, str]) -> str:
    """Escape Markdown outside code spans, and link the public names that have an anchor."""

    def format_token(token: re.Match[str]) -> str:
        if token["name"] in anchors:
            return f"[`{token[0]}`](#{anchors[token['name']]})"
        if token["name"]:
            return f"`{token[0]}`"
        return token[0] if token[0].startswith("`") else "\\" + token[0]

    pattern = r"`[^`]*`|(?P<name>\b(?:ritz|RITZ)_[\w*]+)(?:\(\)|\.\w+)?|[*<\[|]"
    return re.sub(pattern, format_token, text)


def format_comment(comment: str, anchors: dict[str, str]) -> str:
    """Convert a C comment to Markdown. A paragraph that is indented by four spaces stays as is."""
    text = re.sub(r"(?m)^ \* ?", "", comment[2:-2]).strip()
    return "\n\n".join(
        paragraph if paragraph.startswith("    ") else format_prose(paragraph, anchors)
        for paragraph in text.split("\n\n")
    )


def render_api_reference(headers: list[Header]) -> str:
    entries = [entry for header in headers for entry in header.entries]
    anchors = {name: entry.anchor for entry in entries for name in entry.names}
    umbrella, *sections = headers
    contents = [
        f"- [{header.include_name}](#{re.sub(r'[/.]', '', header.include_name)})"
        for header in sections
    ]
    blocks = [API_PREAMBLE, format_comment(umbrella.comment, anchors), "\n".join(contents)]
    for header in sections:
        blocks += [f"## {header.include_name}", format_comment(header.comment, anchors)]
        for entry in header.entries:
            code = "\n".join(entry.declarations)
            blocks += ["### " + ", ".join(entry.names), f"```c\n{code}\n```"]
            blocks.append(format_comment(entry.comment, anchors))
    return "\n\n".join(filter(None, blocks)) + "\n"


def read_parameters(library_path: Path) -> Iterator[ParameterInfo]:
    try:
        describe_parameter = ctypes.CDLL(str(library_path.resolve())).ritz_parameter_describe
    except OSError as error:
        raise SystemExit(f"cannot load --library {library_path}: {error}") from error
    describe_parameter.restype = ParameterInfo
    return itertools.takewhile(lambda info: info.key, map(describe_parameter, itertools.count()))


def render_parameter_page(page: str, library_path: Path) -> str:
    introduction, marker, _ = page.partition(TABLE_MARKER)
    if not marker:
        raise SystemExit(f"docs/parameters.md lacks the line {TABLE_MARKER.strip()}")
    rows_by_prefix: dict[str, list[str]] = {}
    for info in read_parameters(library_path):
        key = info.key.decode()
        cells = (info.default_value, info.range, info.description)
        row = " | ".join(format_prose(cell.decode(), {}) for cell in cells)
        rows_by_prefix.setdefault(key.partition(".")[0], []).append(f"| `{key}` | {row} |\n")
    tables = [
        f"\n### {prefix}\n\n{TABLE_HEADING}{''.join(rows)}"
        for prefix, rows in rows_by_prefix.items()
    ]
    return introduction + marker + "".join(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a page is out of date"
    )
    parser.add_argument(
        "--library", type=Path, default=Path(".libs/libritz.so"), help="default: %(default)s"
    )
    arguments = parser.parse_args()
    parameter_page = SOURCE_ROOT / "docs/parameters.md"
    pages = {
        SOURCE_ROOT / "docs/api.md": render_api_reference(parse_public_headers()),
        parameter_page: render_parameter_page(parameter_page.read_text(), arguments.library),
    }
    outdated = [path for path in pages if not path.exists() or path.read_text() != pages[path]]
    if arguments.check and outdated:
        raise SystemExit(f"out of date: {', '.join(path.name for path in outdated)}; run make docs")
    for path in outdated:
        path.write_text(pages[path])


if __name__ == "__main__":
    main()
