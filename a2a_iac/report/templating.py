"""The Jinja2 templates of the reports, compiled once."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from a2a_iac.report.text import inert

if TYPE_CHECKING:
    from jinja2 import Template


def _code(text: str) -> str:
    """Markdown code: inside it there are no links, mentions or HTML."""
    return f"`{inert(text).replace('`', chr(39))}`"


def _sha256(script: str) -> str:
    """How a page's security policy names the one script that may run."""
    return b64encode(sha256(script.encode()).digest()).decode()


@cache
def template(name: str) -> "Template":
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=".html" in name,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"code": _code, "inert": inert, "sha256": _sha256}
    return environment.from_string((Path(__file__).parent / "templates" / name).read_text(encoding="utf-8"))
