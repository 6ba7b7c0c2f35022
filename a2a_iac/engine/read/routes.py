"""Where the instance already sends each secret, as its live records and the ledger's fingerprints show."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from a2a_iac.engine.state import Survey
from a2a_iac.engine.tables import ConnectionGate
from a2a_iac.secrets import SecretRef
from a2a_iac.urls import is_url, origin


@dataclass(frozen=True)
class Route:
    secret: str = field(repr=False)
    origin: str
    as_token: bool
    """What goes there is a token that the secret bought, and not the secret itself."""


def routes(survey: Survey, read: Callable[[SecretRef], str | None]) -> frozenset[Route]:
    """A secret that is due to be sent has no route, since the instance may hold another."""
    held = {}
    for state in survey.states.values():
        for row in state.resource.managed_rows:
            if row.secret and row.id in survey.bound and not survey.secret_due(survey, state, row):
                held[row.id] = read(row.secret.ref)
    links, found = _links(survey), set()
    for start in survey.bound:
        if not is_url(url := _destination(survey, start)):
            continue
        for holder in _reached(links, start):
            if secret := held.get(holder):
                # A record that has both a secret and a destination trades the one for a token at the other.
                as_token = holder != start and bool(_destination(survey, holder))
                found.add(Route(secret, origin(url), as_token))
    return frozenset(found)


def _destination(survey: Survey, row_id: str) -> str:
    return survey.bound[row_id].get(survey.live.tables[survey.rows[row_id].table].destination, "")


def _links(survey: Survey) -> dict[str, list[str]]:
    """By row id, the rows that its live record leads to. What the manifests now declare plays no part."""
    row_ids = {record["sys_id"]: row_id for row_id, record in survey.bound.items()}
    links = defaultdict(list)
    for row_id, record in survey.bound.items():
        table = survey.live.tables[survey.rows[row_id].table]
        for column in table.refs:
            if target := row_ids.get(record.get(column, "")):
                links[row_id].append(target)
                # Whoever names an alias calls through its connection.
                if isinstance(table.gate, ConnectionGate) and column == table.parent.column:
                    links[target].append(row_id)
    return links


def _reached(links: Mapping[str, list[str]], start: str) -> Iterator[str]:
    seen, waiting = {start}, [start]
    while waiting:
        yield (row_id := waiting.pop())
        waiting += (new := set(links.get(row_id, ())) - seen)
        seen |= new
