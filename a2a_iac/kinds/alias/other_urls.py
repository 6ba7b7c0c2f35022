"""Columns that no key sets, and that still decide where the instance sends a call or a secret."""

from collections.abc import Iterator, Mapping

from a2a_iac.kinds.alias.tables import CONNECTION
from a2a_iac.kinds.credentials.oauth_tables import ENTITY, URLS
from a2a_iac.kit.markers import Called
from a2a_iac.kit.values import boolean

_BUILT = Called("the URL builder's endpoint", endpoint=True, routed=True)


def urls_in(table: str, columns: Mapping[str, str]) -> Iterator[tuple[str, str, Called]]:
    """The column, the URL and what it is for. `columns` is a record, or one table of an `extra`."""
    if table == ENTITY:
        for column, what in URLS.items():
            if columns.get(column):
                yield column, columns[column], Called(what)
    if table == CONNECTION and (boolean(columns.get("url_builder")) or columns.get("host")):
        yield "host", _built(columns), _BUILT


def _built(parts: Mapping[str, str]) -> str:
    """With the URL builder on, the platform replaces `connection_url` with these parts, joined."""
    protocol = parts.get("protocol", "").lower()
    # For mutual TLS it is the name of a protocol profile, which stands for HTTPS.
    if protocol != "http" and set(protocol).isdisjoint(":/"):
        protocol = "https"
    port = f":{parts['port']}" if parts.get("port") else ""
    return f"{protocol}://{parts.get('host', '')}{port}{parts.get('base_path', '')}"
