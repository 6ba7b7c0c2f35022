"""How the instance's own latest calls to some URLs ended. Headers and bodies are never asked for."""

from collections.abc import Collection
from urllib.parse import urlsplit

from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.history import RECENT
from a2a_iac.servicenow.queries import PAGE, Query

LOG = "sys_outbound_http_log"
_FIELDS = ("url", "response_status", "sys_created_on")


def recent_calls(client: Client, urls: Collection[str]) -> dict[str, list[Record]] | None:
    """By URL, newest first. None if the log cannot be read."""
    hosts = tuple(sorted({urlsplit(url).hostname or "" for url in urls}))
    [answer] = client.read([Query(LOG, "hostname", hosts, _FIELDS, newest=PAGE)])
    if answer.no_table or (answer.gap and not answer.records):
        return None
    found = {url: [record for record in answer.records if _went_to(record, url)] for url in urls}
    if len(answer.records) >= PAGE:
        # A busy endpoint can fill the page, and hide the quiet ones.
        quiet = [url for url, records in found.items() if not records]
        more = client.read([Query(LOG, "url", (url,), _FIELDS, newest=RECENT) for url in quiet])
        found |= {url: each.records for url, each in zip(quiet, more, strict=True)}
    return {
        url: sorted(records, key=lambda record: record.get("sys_created_on", ""), reverse=True)[:RECENT]
        for url, records in found.items()
    }


def _went_to(record: Record, url: str) -> bool:
    """Agents share hosts, so the path decides. Whether the log keeps a whole URL or its path is not known."""
    logged = record.get("url", "").partition("?")[0].rstrip("/")
    wanted = url.partition("?")[0].rstrip("/")
    on_host = record.get("hostname", "").lower() == urlsplit(url).hostname
    return on_host and logged in (wanted, urlsplit(wanted).path)


def call_ending(record: Record) -> str:
    status = record.get("response_status")
    if status is None:
        return "unknown"
    return f"HTTP {status}" if status.isdecimal() and int(status) else "no answer"
