"""What was found in one column, and which of it may be shown."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from a2a_iac.commands.extra import is_secret
from a2a_iac.engine.tables import Table
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.urls import is_url, masked

Verdict = Literal["same", "derived", "own", "extra", "lost"]
"""What another instance would get.

same: this value. derived: its like, from a known rule of the platform. own: one that a2a-iac or the platform
makes up, where nobody chose this one either. extra: this value, through `extra`. lost: not this value.
"""
WITHHELD, HIDDEN, NOT_READ = UNSEEN = "(withheld)", "(hidden)", "(not read)"
"""What stands for a value that is not shown."""

_SECRET_WORD = r"secret|passw(or)?d|passphrase|token|api[-_]?key|private_key|authorization"
_SECRET_NAME = re.compile(rf"({_SECRET_WORD}|_key|_pwd|_pass|_pin|_auth|_credential)s?$")
_CUSTOM_SECRET_NAME = re.compile(rf"^[ux]_.*({_SECRET_WORD})")
_LABEL = rf"({_SECRET_WORD}|[-_]key|[-_]auth|cookie|credential|signature)s?"
_QUOTE = r"""\\?["']"""
_SECRET_TEXT = re.compile(
    rf"""
    ({_SECRET_WORD}|-key|-auth) ({_QUOTE})? \s* [:=] \s* ({_QUOTE})? [\w+/-]
    | {_LABEL} {_QUOTE} \s* [:,] \s* {_QUOTE} [\w+/-]  # A header: in JSON, in a list, or set by a script.
    | (set|with) BasicAuth \s* \(
    | \b bearer \s+ \S{{12}}
    | \b basic \s+ (?=[a-z+/]*[\d=]) [a-z\d+/=]{{12}}
    | ://[^/\s@]+@
    | PRIVATE\ KEY-----
    | \b (?-i: eyJ[\w-]{{10,}}\. | (sk-|gh[pos]_|xox[abp]-|AKIA|AIza) [\w-]{{16}} )  # Well-known tokens.
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FLAG_OR_NUMBER = re.compile(r"true|false|\d{1,9}")


class Cell(NamedTuple):
    table: str
    part: str
    """Tells an entry's rows apart, and is the same on every instance."""
    column: str
    theirs: str
    """What the record holds. A reference is given by name, and a possible secret is withheld."""
    ours: str
    """What an apply to an empty instance would leave there."""
    verdict: Verdict
    why: str = ""
    written: bool = False
    """a2a-iac writes the column."""

    @property
    def name(self) -> str:
        return f"{self.table}.{self.column}"

    @property
    def unusual(self) -> bool:
        return self.verdict in ("extra", "lost")


def why_withheld(dictionary: Dictionary, table: Table, column: str, text: str, *, known: bool) -> str:
    """Why a value must appear nowhere; empty if it may. `known`: a2a-iac reads or writes the column."""
    if is_secret(dictionary, table, column):
        return "it is a secret"
    if text in ("", "true", "false"):
        return ""
    listed = dictionary.column(table.name, column)
    secret_name = not known and not (listed and listed.reference) and _has_secret_name(column, text)
    if secret_name or _holds_a_secret(text):
        return "it looks like a secret"
    # Some instances give a type as a sys_id, which says as little as no type.
    typed = listed is not None and not re.fullmatch("[0-9a-f]{32}|", listed.type)
    if known or typed or _FLAG_OR_NUMBER.fullmatch(text):
        return ""
    return "the dictionary does not say whether it is a secret"


@lru_cache(maxsize=4096)
def _holds_a_secret(text: str) -> bool:
    return bool(_SECRET_TEXT.search(text)) or masked(text) != text


def _has_secret_name(column: str, text: str) -> bool:
    """A word in the middle says less: `u_token_url` and `u_token_limit` hold no token."""
    if _SECRET_NAME.search(column):
        return True
    return bool(_CUSTOM_SECRET_NAME.search(column)) and not (is_url(text) or _FLAG_OR_NUMBER.fullmatch(text))
