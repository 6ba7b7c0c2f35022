"""The entries of an export, gathered by following links from the records that were asked for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, cast

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.findings import Finding, warning
from a2a_iac.kit.build import E, first_address
from a2a_iac.kit.markers import links_of
from a2a_iac.kit.reading import Reading, View
from a2a_iac.kit.spec import Entry, as_data
from a2a_iac.servicenow.calls import Record


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub("[^a-z0-9]+", "-", letters)[:60].strip("-")


def _place(url: str) -> str:
    """The host and the path. The rest may hold a secret."""
    return url.partition("//")[2].partition("?")[0].rpartition("@")[2]


def missing_keys(entry: Entry) -> list[str]:
    """The required keys that the records give no value for."""
    return [name for name in entry.required_keys() if getattr(entry, name, None) is None]


class Export:
    """One attempt at reading. It is made afresh each time more records have arrived."""

    def __init__(
        self,
        live: Snapshot,
        read: Callable[[str, View, Record], Reading[Any]],
        owners: Mapping[str, ledger.Entry],
        stacks: set[str],
    ) -> None:
        """`read` reads a record of a kind. The entries of `stacks` keep their keys, and may be exported."""
        self.live, self._read, self._owners, self._stacks = live, read, owners, stacks
        self.entries: dict[str, Entry] = {}
        self.readings: dict[str, Reading[Any]] = {}
        self.records: dict[str, Record] = {}
        self.users: dict[str, list[str]] = defaultdict(list)
        """By address, the entries that link to it."""
        self.findings: list[Finding] = []
        self.addresses: dict[str, str] = {}
        """By sys_id, the entries that records are known to stand for, whatever the ledger says."""
        self.causes: dict[str, str] = {}
        """By address, why an entry is written as `existing`."""
        self._keys: dict[tuple[str, str], str] = {}
        ours = [entry for entry in owners.values() if entry.stack in stacks]
        self._guests = {entry.host: entry for entry in ours if entry.host}
        self._taken = {address for entry in ours for address in (entry.address, entry.first_address)}

    def reserve(self, declared: Mapping[str, Entry], roots: Mapping[str, Record]) -> None:
        """Keep to the keys of manifests that this export adds to, given the records of their entries."""
        self._taken |= {*declared, *(first_address(*each) for each in declared.items())}
        for address, entry in declared.items():
            if record := roots.get(address):
                self._keys[entry.kind, record["sys_id"]], self.records[address] = key_of(address), record
                self.addresses[record["sys_id"]] = address
            elif key_of(address) == slug(entry.natural_key()):
                self._keys[entry.kind, repr(as_data(entry))] = key_of(address)

    def owner(self, record: Record) -> ledger.Entry | None:
        """For a record that an exported stack only adds rows to, the entry that adds them."""
        return self._guests.get(record["sys_id"]) or ledger.owner_of(self._owners, record["sys_id"])

    def _is_others(self, record: Record) -> bool:
        return record["sys_id"] in self._guests or self.foreign(record)

    def _address(self, record: Record) -> str:
        owner = self.owner(record)
        return owner.address if owner else self.addresses.get(record["sys_id"], "")

    def is_new(self, address: str) -> bool:
        """Whether neither a stack nor the manifests that are added to have its record yet."""
        return not self._address(self.records[address])

    def foreign(self, record: Record) -> bool:
        owner = self.owner(record)
        return owner is not None and owner.stack not in self._stacks

    def warn(self, message: str, hint: str, address: str = "") -> None:
        self.findings.append(warning("export", message, hint, address))

    def add(self, kind: str, record: Record) -> str | None:
        """Export a record and what it links to. Gives its key, or None if no entry can say what it is."""
        reading = self._read(kind, View(self.live, self._key, self._address, self._is_others), record)
        name = getattr(reading.entry, "name", None)
        if reading.gaps:
            message = f'the {kind} "{name}" is left out: {reading.gaps[0]}.'
            self.warn(message, "Mend it in Studio, or declare it by hand.")
            return None
        address = f"{kind}.{self._key(kind, record, name)}"
        if address not in self.entries:
            for linked, _ in links_of(reading.entry):
                self.add(kind_of(linked), self.records[linked])
                self.users[linked].append(address)
            self.readings[address] = reading
            self.entries[address] = reading.entry.model_copy(update=self._inline(reading))
        return key_of(address)

    def existing(self, address: str, spec: type[E], name: str | None, cause: str) -> E:
        """An entry that only names its record."""
        self.causes[address] = cause
        keys: dict[str, Any] = {"name": name, "existing": True}
        return cast(E, spec.model_construct(**keys))

    def adopting(self, address: str, entry: E, namesakes: list[Record]) -> E:
        """The entry with `adopt`: by name, unless several records have that name."""
        if len(namesakes) < 2:
            return entry.model_copy(update={"adopt": True})
        return self.adopting_by_id(address, entry, self.records[address]["sys_id"])

    def adopting_by_id(self, address: str, entry: E, sys_id: str) -> E:
        message = "several records have its name, so it is adopted by a sys_id that only this instance has."
        hint = "To deploy it elsewhere, give it a name of its own, apply, and then use `adopt: true`."
        self.warn(message, hint, address)
        return entry.model_copy(update={"adopt": sys_id})

    def _inline(self, reading: Reading[Any]) -> dict[str, str | list[str]]:
        keys: dict[str, str | list[str]] = {}
        for name, value in reading.inline.items():
            keys[name] = self._share(value) if isinstance(value, Entry) else list(map(self._share, value))
        return keys

    def _share(self, entry: Entry) -> str:
        """The key of an entry that has no records. Equal ones are written once."""
        identity = entry.kind, repr(as_data(entry))
        if identity not in self._keys:
            self._keys[identity] = self._free(entry.kind, entry.natural_key())
        self.entries.setdefault(f"{entry.kind}.{self._keys[identity]}", entry)
        return self._keys[identity]

    def _key(self, kind: str, record: Record, name: str | None = None) -> str:
        identity, owner = (kind, record["sys_id"]), self.owner(record)
        if identity not in self._keys:
            if owner and owner.stack in self._stacks and kind_of(owner.address) == kind:
                key = key_of(owner.address)
            else:
                key = self._free(kind, name or record.get("name") or _place(record.get("url", "")))
            self._keys[identity], self.records[f"{kind}.{key}"] = key, record
        return self._keys[identity]

    def _free(self, kind: str, wish: str) -> str:
        base = slug(wish) or kind
        keys = (base if number == 1 else f"{base}-{number}" for number in count(1))
        key = next(key for key in keys if f"{kind}.{key}" not in self._taken)
        self._taken.add(f"{kind}.{key}")
        return key
