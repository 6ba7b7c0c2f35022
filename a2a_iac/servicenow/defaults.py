"""What the platform puts in a column that nobody writes. docs/evidence.md gives the sources."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Query

_STOCK = {
    "sys_alias": {"type": "connection", "connection_type": "http_connection"},
    "sys_connection": {"order": "100", "connection_retries": "0", "mid_selection": "auto_select"},
    "discovery_credentials": {"lookup_key": "credential_id", "credential_store_type": "other"},
    "oauth_entity": {
        "access_token_lifespan": "1800",
        "refresh_token_lifespan": "8640000",
        "token_format": "opaque",
        "sub_claim": "sys_id",
        "scope_restriction_status": "unrestricted",
        "access": "public",
        "code_challenge_method": "S256",
    },
    "sn_aia_agent": {"inputs": "[]", "outputs": '""'},
    "sn_aia_team_member": {"memory_scope": "global"},
}
"""Seen on untouched records. They stand in where an instance's dictionary shows no defaults."""
_DERIVED = {
    "sys_alias": ("id",),
    "http_connection": ("host",),
    "oauth_entity": ("redirect_url",),
    "sn_aia_agent": ("internal_name", "proficiency", "compiled_handbook"),
    "sn_aia_usecase": ("internal_name",),
    "sys_security_acl": ("description",),
}
"""Filled by business rules, of which the dictionary says nothing."""
_PASS_THROUGH = re.compile(r"(\(function\w*\([\w,]*\)\{return[\w{}:,.?]*;?\}\)\([\w,]*\);?)?")
"""The context script of a new record, without its spaces and comments. Its parameters vary."""
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)


@dataclass(frozen=True)
class Defaults:
    """Of one table."""

    table: str
    values: Mapping[str, str]
    read_only: frozenset[str]

    def derived(self, record: Record, column: str) -> bool:
        """Whether the platform wrote this value, and would write its like on any instance."""
        if column == "context_processing_script":
            return _PASS_THROUGH.fullmatch("".join(_COMMENT.sub("", record[column]).split())) is not None
        # With the URL builder on, the URL is made from the host, and not the other way round.
        if column == "host" and record.get("url_builder") == "true":
            return False
        return column in _DERIVED.get(self.table, ())


def read_defaults(client: Client, bases: Mapping[str, str]) -> dict[str, Defaults]:
    """For these tables, each given with the one that it extends. A plan has no need of this read."""
    names = tuple(sorted({*bases, *bases.values()} - {""}))
    fields = ("element", "default_value", "read_only")
    [answer] = client.read([Query("sys_dictionary", "name", names, fields)])
    listed = defaultdict(list)
    for entry in answer.records:
        listed[entry["name"]].append(entry)
    found = {}
    for table, base in bases.items():
        entries = [entry for entry in (*listed[base], *listed[table]) if entry.get("element")]
        values = {entry["element"]: entry["default_value"] for entry in entries if entry.get("default_value")}
        stock = _STOCK.get(base, {}) | _STOCK.get(table, {})
        read_only = frozenset(entry["element"] for entry in entries if entry.get("read_only") == "true")
        found[table] = Defaults(table, values or stock, read_only)
    return found
