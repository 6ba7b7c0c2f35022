"""Read an instance's agents, and what they depend on, back into manifest entries."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from a2a_iac.engine import ledger
from a2a_iac.engine.standing import Survey
from a2a_iac.findings import Finding, Refusal, did_you_mean, error, warning
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.inventory import roots
from a2a_iac.resources import inbound_client, settings
from a2a_iac.resources import tables as t
from a2a_iac.resources.agent import graph
from a2a_iac.resources.desired import KINDS
from a2a_iac.resources.kind import View
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.queries import Query
from a2a_iac.urls import is_url, origin, reach_findings

Data = dict[str, Any]


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z0-9]+", "-", letters)[:60].strip("-")


@dataclass
class Export:
    """One attempt at reading; it is made afresh each time more records have arrived."""

    survey: Survey
    owners: dict[str, ledger.Entry]
    stacks: set[str]
    """Those whose keys are kept, and whose records may be exported."""
    callbacks: list[Record]
    local: bool
    entries: dict[str, Data] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    _keys: dict[tuple[str, str], str] = field(default_factory=dict)
    _records: dict[str, Record] = field(default_factory=dict)
    _callers: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._view = View(self.survey.live, self._key)
        ours = [entry for entry in self.owners.values() if entry.stack in self.stacks]
        self._taken = {address for entry in ours for address in (entry.address, entry.first_address)}

    def _owner(self, record: Record) -> ledger.Entry | None:
        return ledger.owner_of(self.owners, record["sys_id"])

    def foreign(self, record: Record) -> bool:
        owner = self._owner(record)
        return owner is not None and owner.stack not in self.stacks

    def _free(self, kind: str, wish: str) -> str:
        base = slug(wish) or kind
        key = next(
            k
            for n in range(1, 10**6)
            if f"{kind}.{(k := base if n == 1 else f'{base}-{n}')}" not in self._taken
        )
        self._taken.add(f"{kind}.{key}")
        return key

    def _key(self, kind: str, record: Record, name: str = "") -> str:
        if (kind, record["sys_id"]) not in self._keys:
            owner = self._owner(record)
            kept = owner and owner.stack in self.stacks and owner.address.startswith(f"{kind}.")
            wish = name or record.get("name") or re.sub("^https?://", "", record.get("url", ""))
            self._keys[kind, record["sys_id"]] = (
                owner.address.partition(".")[2] if owner and kept else self._free(kind, wish)
            )
        return self._keys[kind, record["sys_id"]]

    def add(self, kind: str, record: Record, entry: Data | None = None) -> str:
        entry = KINDS[kind].read(self._view, record) if entry is None else entry
        key = self._key(kind, record, entry.get("name") or "")
        address, owner = f"{kind}.{key}", self._owner(record)
        if address in self.entries:
            return key
        table = t.API_KEY if entry.get("auth") == {"type": "api_key"} else KINDS[kind].roots[0]
        column = "url" if kind == "callback" else "name"
        twins = self.survey.live.find(table, column, record.get(column))
        twins = [twin for twin in twins if kind != "provider" or twin.get("agent_card_url")]
        entry["adopt"] = record["sys_id"] if len(twins) > 1 else kind != "exposed_agent"
        if len(twins) > 1:
            message = (
                "several records have its name, so it is adopted by a sys_id that only this instance has."
            )
            hint = "To deploy it elsewhere, give it a name of its own, apply, and then use `adopt: true`."
            self.findings.append(warning("export", message, hint, address))
        if owner and owner.address == address:
            moved = owner.first_address.partition(".")[2]
            entry |= {"protect": owner.protect, "moved_from": moved if moved != key else None}
        if entry.get("name") == key and kind != "agent":
            entry["name"] = None
        self.entries[address], self._records[address] = entry, record
        return key

    def add_agent(self, record: Record) -> None:
        around, entry = graph(self.survey.live, record), KINDS["agent"].read(self._view, record)
        if not (around.provider and around.alias and around.runtime and entry["card"]):
            return self._left_out(
                record, "it is not linked to a provider, a card and an alias, as an A2A agent is"
            )
        if not entry["acl"] or entry["acl"]["access"] == "other":
            return self._left_out(
                record, "it needs exactly one active ACL, by readable roles, authenticated or public"
            )
        card, rule = entry.pop("card"), entry["acl"]
        self._callers |= {around.runtime["sys_id"], around.provider["sys_id"]}
        self._add_provider(around.provider)
        self.add("alias", around.alias)
        alias = self.entries[f"alias.{entry['alias']}"]
        # The endpoint is left to the card, if the card is allowed to give it.
        alias["implied"] = (
            alias.get("implied", True)
            and alias["url"] == card.endpoint
            and _same_origin(card.endpoint, around.provider)
        )
        entry["description"] = (
            None if entry["description"] == (card.description or entry["name"]) else entry["description"]
        )
        entry["acl"] = self._shared("acl", "-".join(rule.get("roles", [rule["access"]])), rule)
        entry["channels"] = [
            self._shared("channel", c.get("assistant", "panel"), c) for c in entry["channels"]
        ]
        self.add("agent", record, entry | (self._callback(record) if entry["mode"] == "async" else {}))
        return None

    def _add_provider(self, record: Record) -> None:
        self.add("provider", record)
        if held := self.survey.live.follow(t.PROVIDER, record, "connection_credential_alias"):
            self.add("alias", held)

    def _left_out(self, record: Record, cause: str) -> None:
        self.findings.append(
            warning(
                "export",
                f'the agent "{record.get("name")}" is left out: {cause}.',
                "Mend it in Studio, or declare it by hand.",
            )
        )

    def _shared(self, kind: str, wish: str, entry: Data) -> str:
        identity = kind, repr(entry)
        if identity not in self._keys:
            self._keys[identity] = self._free(kind, wish)
            self.entries[f"{kind}.{self._keys[identity]}"] = dict(entry)
        return self._keys[identity]

    def _callback(self, user: Record) -> Data:
        """No record says which callback an agent or client uses."""
        usable = [record for record in self.callbacks if not self.foreign(record)]
        usable.sort(key=lambda record: (self._owner(record) is None, record.get("state") != "verified"))
        if len(usable) != 1:
            cause = (
                "the instance does not record which callback it uses"
                if usable
                else "no callback is registered for it"
            )
            self.findings.append(
                warning(
                    "async-no-callback",
                    f'"{user.get("name")}" is asynchronous, and {cause}.',
                    "Check its `callback`.",
                )
            )
        return {"callback": self.add("callback", usable[0])} if usable else {"ignore": ["async-no-callback"]}

    def add_rest(self) -> None:
        """All else that the stack owns, and the instance's side as a server."""
        live, current = self.survey.live, settings.read_all(self.survey.live)
        owned = roots(self.survey)
        for address, record in owned.items():
            if address.startswith("provider."):
                self._add_provider(record)
            elif address.startswith(("alias.", "callback.")):
                self.add(address.partition(".")[0], record)
        for record in live.find(t.AGENT_CONFIG, "public", "true"):
            agent = live.follow(t.AGENT_CONFIG, record, "agent")
            if agent and agent.get("agent_type") != "external" and not self.foreign(record):
                self.add("exposed_agent", record)
        clients = inbound_client.roots(live) + [
            r for a, r in owned.items() if a.startswith("inbound_client.")
        ]
        for record in (record for record in clients if not self.foreign(record)):
            callback = self._callback(record) if current.get(settings.MODE) == "async" else {}
            self.add("inbound_client", record, KINDS["inbound_client"].read(self._view, record) | callback)

    def finish(self) -> None:
        for address, entry in self.entries.items():
            if address.startswith("alias."):
                self._finish_alias(self._records[address], entry)
            for noise in ("verified", "exposed"):
                entry.pop(noise, None)
            urls = (
                entry.get("url"),
                entry.get("card_url"),
                (entry.get("auth") or {}).get("token_url"),
                entry.pop("endpoint", None),
            )
            codes = {
                finding.code
                for url in urls
                if url and is_url(url) and not self.local
                for finding in reach_findings(url, "")
            }
            if codes:
                entry["ignore"] = sorted(codes)
                self.findings.append(
                    warning(
                        "export",
                        f"it is exported with `ignore: {sorted(codes)}`.",
                        "Review its URLs.",
                        address,
                    )
                )

    def _finish_alias(self, record: Record, entry: Data) -> None:
        users = self.survey.live.find(t.PROVIDER, "connection_credential_alias", record["sys_id"])
        others = self._owner(record) is None and any(user["sys_id"] not in self._callers for user in users)
        if others or self.foreign(record) or entry["auth"]["type"] == "other" or (users and not entry["url"]):
            name = entry["name"]
            entry.clear()
            entry |= {"name": name, "existing": True}
        elif entry.pop("implied", False):
            entry["endpoint"], entry["url"] = entry["url"], None


def _same_origin(url: str, provider: Record) -> bool:
    return is_url(provider.get("agent_card_url", "")) and origin(url) == origin(provider["agent_card_url"])


def read_export(
    instance: Instance, stack: str, stacks: set[str], names: Sequence[str]
) -> tuple[Export, Data]:
    """The entries, and the settings."""
    survey = instance.survey(stack)
    live = survey.live
    registry = Query(t.CALLBACK, "url", ("http",), live.fields(t.CALLBACK), prefix=True)
    everyone, callbacks = instance.client.read([ledger.every_query(), registry])
    owners = ledger.owners(everyone)

    def attempt() -> tuple[Export, Data]:
        export = Export(survey, owners, stacks, callbacks.records, instance.target.local)
        agents = sorted(
            live.find(t.AGENT, "agent_type", "external"), key=lambda record: record.get("name", "")
        )
        for record in agents:
            if record.get("name", "").casefold() in map(str.casefold, names) or not (
                names or export.foreign(record)
            ):
                export.add_agent(record)
            if export.foreign(record) and not names:
                message = f'the agent "{record.get("name")}" is left out: another stack manages it.'
                export.findings.append(
                    warning("export", message, "Name that stack with --stack to export it.")
                )
        if not names:
            export.add_rest()
        export.finish()
        return export, settings.read_all(live)

    export, current = live.settle_whole(attempt)
    known = [record.get("name", "") for record in live.find(t.AGENT, "agent_type", "external")]
    if unknown := [name for name in names if name.casefold() not in map(str.casefold, known)]:
        hint = "Give the agent's name as Studio shows it."
        raise Refusal(
            *(
                error("not-found", f'no external agent is named "{n}".', did_you_mean(n, known, hint))
                for n in unknown
            )
        )
    serves = any(address.startswith(("exposed_agent.", "inbound_client.")) for address in export.entries)
    wanted = ("external_agents", *(("third_party_access", settings.MODE) if serves else ()))
    return export, {key: current[key] for key in wanted if current.get(key)}


def group(entries: dict[str, Data]) -> dict[str, list[str]]:
    """The addresses for each file: an agent's own, with what only it uses; the rest are shared."""
    users = defaultdict(list)
    for address, entry in entries.items():
        for kind in ("provider", "alias"):
            if isinstance(entry.get(kind), str):
                users[f"{kind}.{entry[kind]}"].append(address)
    files = defaultdict(list)
    for address in entries:
        home = users[address][0] if len(users[address]) == 1 else address
        kind, _, key = home.partition(".")
        inbound = kind in ("exposed_agent", "inbound_client")
        files[
            f"agents/{key.lstrip('.').lower()}.yaml"
            if kind == "agent"
            else "inbound.yaml"
            if inbound
            else "shared.yaml"
        ].append(address)
    return files
