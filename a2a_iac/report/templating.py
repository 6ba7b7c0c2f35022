"""The Jinja2 templates of the reports, compiled once."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from a2a_iac.report.text import inert


def _code(text: str) -> str:
    """Markdown code: inside it there are no links, mentions or HTML."""
    return f"`{inert(text).replace('`', chr(39))}`"


@cache
def template(name: str) -> Template:
    environment = Environment(
        autoescape=".html" in name,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"code": _code, "inert": inert}
    return environment.from_string((Path(__file__).parent / "templates" / name).read_text(encoding="utf-8"))
