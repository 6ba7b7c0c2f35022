"""A plan as the JSON file that apply reads back. It names secrets and holds none."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from a2a_iac.addresses import kind_of
from a2a_iac.cards.card import read_card
from a2a_iac.cards.shortening import compact
from a2a_iac.engine.plan.changes import Change
from a2a_iac.engine.plan.waits import Wait
from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.build import Facts
from a2a_iac.kit.listing import AgentLine
from a2a_iac.kit.markers import needs_of
from a2a_iac.kit.spec import Absent, as_data
from a2a_iac.report.document import Basis, Plan
from a2a_iac.report.migrations import from_format_1

FORMAT = 2
Data = dict[str, Any]


@dataclass(frozen=True)
class _Card:
    content: Data
    endpoint: str


@dataclass(frozen=True)
class _File:
    format: int
    stack: str
    environment: str
    instance: str
    summary: dict[str, int]
    changes: list[Change]
    findings: list[Finding]
    waits: list[Wait]
    agents: list[AgentLine]
    entries: dict[str, Data]
    absent: dict[str, Data] = field(default_factory=dict)
    cards: dict[str, _Card] = field(default_factory=dict)
    endpoints: dict[str, str] = field(default_factory=dict)
    answering: tuple[str, ...] = ()
    client_auths: dict[str, str] = field(default_factory=dict)
    card_urls: dict[str, str] = field(default_factory=dict)
    timeouts: dict[str, float] = field(default_factory=dict)
    only: tuple[str, ...] = ()
    spared: tuple[str, ...] = ()
    ignored: tuple[Finding, ...] = ()
    managed: dict[str, list[str]] | None = None


@cache
def adapter() -> TypeAdapter[_File]:
    return TypeAdapter(_File)


@cache
def _change_adapter() -> TypeAdapter[Change]:
    return TypeAdapter(Change)


def write(path: Path, plan: Plan) -> None:
    basis, facts = plan.basis, plan.basis.facts
    file = _File(
        format=FORMAT,
        stack=plan.stack,
        environment=plan.environment,
        instance=plan.instance,
        summary=plan.summary,
        changes=[],
        findings=plan.findings,
        waits=plan.waits,
        agents=plan.agents,
        entries=as_data(dict(basis.entries)),
        absent=as_data(dict(basis.absent)),
        endpoints=facts.endpoints,
        answering=tuple(sorted(facts.answering)),
        client_auths=facts.client_auths,
        card_urls=facts.card_urls,
        timeouts=facts.timeouts,
        only=basis.only,
        spared=basis.spared,
        ignored=basis.ignored,
    )
    rest = adapter().dump_json(file, exclude={"changes"}, exclude_defaults=True)
    changes = (_change_adapter().dump_json(change, exclude_defaults=True) for change in plan.changes)
    cards = (
        f"{compact(address)}:{compact({'content': card.raw, 'endpoint': card.endpoint})}".encode()
        for address, card in facts.cards.items()
    )
    # One change and one card at a time, since the whole text holds each new card three times.
    with path.open("wb") as out:
        out.writelines(
            chain(
                [rest.removesuffix(b"}"), b',"changes":['],
                _listed(changes),
                [b'],"cards":{'],
                _listed(cards),
                [b"}}"],
            )
        )


def _listed(items: Iterable[bytes]) -> Iterator[bytes]:
    return (b"," + item if number else item for number, item in enumerate(items))


def load(path: Path) -> Plan:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] == 1:
            data = from_format_1(data)
        if data["format"] > FORMAT or any(kind_of(address) not in SECTIONS for address in data["entries"]):
            raise Refusal(
                error("plan", f"{path} was saved by a later release.", "Upgrade a2a-iac, or plan again.")
            )
        return _plan(adapter().validate_python(data))
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        hint = "Give apply the <env>.plan.json that plan saved, or plan again."
        raise Refusal(error("plan", f"{path} is not a whole saved plan.", hint)) from None


def _plan(file: _File) -> Plan:
    cards = {a: read_card(card.content)._replace(endpoint=card.endpoint) for a, card in file.cards.items()}
    entries = {a: SECTIONS[kind_of(a)].spec.model_validate(data) for a, data in file.entries.items()}
    if not all(need in entries for entry in entries.values() for need in needs_of(entry)):
        raise LookupError
    basis = Basis(
        entries,
        Facts(cards, file.endpoints, set(file.answering), file.client_auths, file.card_urls, file.timeouts),
        {address: Absent.model_validate(data) for address, data in file.absent.items()},
        file.only,
        file.spared,
        file.ignored,
        file.managed,
    )
    return Plan(
        file.stack,
        file.environment,
        file.instance,
        file.changes,
        file.findings,
        file.waits,
        file.agents,
        basis,
    )
