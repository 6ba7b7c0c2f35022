"""Which stack has each record, from the ledgers of all the stacks."""

from dataclasses import dataclass, field

from a2a_iac.addresses import kind_of
from a2a_iac.engine.ledger import disabled
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.kinds import KINDS
from a2a_iac.servicenow.queries import Answer


@dataclass
class Owners:
    entries: dict[str, ledger.Entry] = field(default_factory=dict)
    """By resource prefix, as are the marks."""
    marks: dict[str, disabled.Disabled] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    """With any, a record that has no entry may have an owner all the same."""


def read_owners(answer: Answer) -> Owners:
    """One stack's damaged row hides nothing of the others."""
    owners = Owners()
    try:
        ledger.visible(answer)
    except Refusal as refusal:
        owners.findings += refusal.findings
    records = [record for record in answer.records if "value" in record]
    owners.marks = disabled.found_in(Answer(records))
    for record in ledger.intents_first(records):
        try:
            owners.entries |= ledger.held_in(record)
        except Refusal as refusal:
            owners.findings += refusal.findings
    for kind in sorted({kind_of(entry.address) for entry in owners.entries.values()} - KINDS.keys()):
        message = f'the instance has entries of the kind "{kind}", which this release cannot list.'
        owners.findings.append(error("ledger", message, "Upgrade a2a-iac."))
    return owners
