"""`disable` and `enable`. They need no manifests, and work on what no stack manages too."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from a2a_iac.commands.apply.journal import operator
from a2a_iac.commands.deployed import workflows_with
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.named import Named, find_named
from a2a_iac.engine.echo import mismatch
from a2a_iac.engine.ledger import disabled
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.ledger.lock import Lease, acquire
from a2a_iac.engine.ledger.writes import LedgerWriter
from a2a_iac.engine.plan.holds import DECLARED
from a2a_iac.engine.plan.replaced_secrets import ciphertexts, unchanged
from a2a_iac.findings import Finding, Refusal, error, errors, warning
from a2a_iac.kit.access import Switch
from a2a_iac.results import versioned
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Reply, flatten
from a2a_iac.servicenow.client import Client, unchecked
from a2a_iac.servicenow.writing import Write

_REASON_LENGTH = 500


@dataclass(frozen=True)
class Switched:
    kind: str
    name: str
    address: str | None
    stack: str | None
    """None if no stack manages it."""
    active: bool
    findings: list[Finding] = field(default_factory=list)

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def disable(instance: Instance, name: str, stack: str | None, reason: str) -> Switched:
    """The mark goes first: a running apply looks for it after switching anything on."""
    client = instance.client
    with client.lanes.meanwhile(client.user):
        found = find_named(instance, name, stack)
    now = f"{datetime.fromtimestamp(client.wire.now(), UTC):%Y-%m-%d %H:%M:%S} UTC"
    mark = disabled.Disabled(operator(), now, reason[:_REASON_LENGTH])
    findings = list(_mark(client, found, mark))
    vouched = _secret_untouched(found)
    # Even a row that read as off is written, since an apply may have switched it on since.
    _set(found, found.switches, "false")
    if vouched:
        findings += _mark(client, found, replace(mark, stamp=ledger.stamp(found.root)), exists=True)
    return _result(found, [*findings, *_users(found)])


def _users(found: Named) -> list[Finding]:
    """Looked for only once it is off, and a failure to look does not undo that."""
    try:
        names = found.live.settle_whole(lambda: workflows_with(found.live, found.root))
    except Refusal as refusal:
        message = f"it is off, but the workflows that use it are not known: {refusal.findings[0].message}"
        return [warning("unreadable", message, "Look for them in Studio.", found.address)]
    if not names:
        return []
    hint = "They stay on, and the steps that need it will fail."
    return [warning("in-use", f"these workflows use it: {names}.", hint, found.address)]


def _mark(
    client: Client, found: Named, mark: disabled.Disabled, *, exists: bool = False
) -> Iterator[Finding]:
    if not found.prefix:
        return
    user, exists = client.user().get("user_sys_id", ""), exists or found.mark is not None
    # If the first way is refused, an apply or another `disable` has just made or removed the row.
    for present in (exists, not exists):
        if (
            reply := client.write_one(disabled.write(found.prefix, mark, exists=present, user=user))
        ).state == "done":
            return
    message = f"the instance refused the mark that tells a running apply of this ({reply.message})."
    yield warning(
        "held", message, "Check that it is still off once any running apply has ended.", found.address
    )


def enable(instance: Instance, name: str, stack: str | None, lock_timeout: float) -> Switched:
    found = find_named(instance, name, stack)
    if found.entry is None:
        _check_it_was_on(found)
        findings = list(_switch_on(found))
        if not errors(findings):
            _unmark(instance.client, found)
        return _result(found, findings)
    lease = Lease(instance.client, found.entry.stack, operator(), lock_timeout)
    try:
        found = acquire([lease], unchecked, lambda: find_named(instance, name, stack))
        return _result(found, _lift(instance, found))
    finally:
        lease.release()


def _check_it_was_on(found: Named) -> None:
    """What a stack can borrow is off from the start, so switching it on could open it for the first time."""
    if found.kind.borrows and not found.mark and not any(each.is_on for each in found.switches):
        message = (
            f'"{found.name}" was not switched off by `disable`, so this could open it for the first time.'
        )
        hint = f"Declare it under `{found.kind.section}` and apply, or switch it on in Studio."
        raise Refusal(error("held", message, hint))


def _lift(instance: Instance, found: Named) -> list[Finding]:
    """Switch it on if it is ready, and have the ledger say that the rest is for apply to finish."""
    assert found.entry
    client, entry, findings = instance.client, found.entry, []
    vouched, was_on = _secret_untouched(found), all(each.is_on for each in found.switches)
    if entry.off == DECLARED:
        message = "its manifests switch it off, so it stays off."
        findings.append(error("held", message, "Set `active: true` there, and apply.", found.address))
    else:
        findings += _switch_on(found)
        still_off = " ".join(ledger.stamp(each.record) for each in found.switches if not each.is_on)
        entry = replace(entry, off={"stamp": still_off} if still_off else {})
    if entry.born:
        entry = replace(entry, instance=instance.identity, born=found.root.get("sys_created_on", ""))
    for part, mark in _root_marks(found).items():
        state = "ours" if vouched else _secret_state(client, found, mark)
        if state == "ours":
            entry = replace(entry, marks=entry.marks | {part: mark | {"stamp": ledger.stamp(found.root)}})
        elif state == "replaced" and not was_on:
            message = "its secret was replaced by hand, and that stays held."
            hint = "Put the new one where the manifests read it, or enable again to get the old one back."
            findings.append(warning("held", message, hint, found.address))
        else:
            entry = replace(entry, marks=entry.marks | {part: mark | {"stamp": "", "lifted": "true"}})
            message = "the next apply sends the declared secret again."
            findings.append(
                warning("held", message, "If that secret has leaked, rotate it first.", found.address)
            )
    if failed := LedgerWriter(client, entry.stack, {found.prefix: found.entry}).record({found.prefix: entry}):
        raise Refusal(
            error("write", failed[found.prefix], "Mend the cause, and enable it again.", found.address)
        )
    _unmark(client, found)
    return findings


def _switch_on(found: Named) -> Iterator[Finding]:
    off = [each for each in found.switches if not each.is_on]
    obstacles = [each.obstacle for each in off if each.obstacle]
    waits = [each.awaits for each in off if each.awaits]
    if found.entry and found.entry.pending:
        waits.append("it is not finished")
    # A stack gives what it borrows no ACL and waits for none, so its next apply would switch that on anyway.
    if obstacles and not (found.entry and found.kind.borrows):
        hint = (
            "Apply its stack, which switches it on once it is ready."
            if found.entry
            else "Mend that in Studio."
        )
        yield error("held", f'"{found.name}" stays off: {obstacles[0]}.', hint, found.address)
    elif off and found.entry and waits:
        yield warning("held", f"{waits[0]}, so it stays off for now.", "Apply its stack.", found.address)
    else:
        _set(found, off, "true")


def _unmark(client: Client, found: Named) -> None:
    for prefix in found.marks:
        reply = client.write_one(disabled.write(prefix, None, exists=True))
        if reply.state != "done" and reply.status != 404:
            message = f"the instance did not remove the hold ({reply.message})."
            raise Refusal(error("write", message, "Mend the cause, and enable it again.", found.address))


def _root_marks(found: Named) -> dict[str, dict[str, str]]:
    """By part, the ledger's mark of the secret that the root itself holds."""
    return dict(found.entry.marks) if found.entry and found.live.tables[found.table].secrets else {}


def _secret_untouched(found: Named) -> bool:
    vouching = [mark.get("stamp") for mark in _root_marks(found).values()]
    if vouching and found.mark:
        vouching.append(found.mark.stamp)
    return ledger.stamp(found.root) in vouching


def _secret_state(client: Client, found: Named, mark: dict[str, str]) -> str:
    """ "ours", "replaced", or "unknown" where the instance's ciphertext differs at each read."""
    [column], sys_id = found.live.tables[found.table].secrets, found.root["sys_id"]
    first, second = (ciphertexts(client, found.table, column, [sys_id]).get(sys_id) for _ in range(2))
    if unchanged(mark, first):
        return "ours"
    return "replaced" if first and first == second and "ciphertext" in mark else "unknown"


def _write(switch: Switch, value: str, echo: tuple[str, ...]) -> Write:
    record, values = switch.record, {switch.column: value}
    if "sys_id" not in record:
        return Write("POST", switch.table, "", {**record, **values}, echo)
    return Write("PATCH", switch.table, record["sys_id"], values, echo, record.get("sys_scope") or "global")


def _set(found: Named, switches: Sequence[Switch], value: str) -> None:
    """Write the switches, each until the instance confirms it. Their records take in the echoes."""
    live, waiting, problems = found.live, list(switches), []
    for attempt in range(ATTEMPTS):
        writes = [_write(switch, value, live.fields(switch.table)) for switch in waiting]
        replies: dict[int, Reply] = {}
        live.client.write(writes, replies.__setitem__)
        for number, (switch, write) in enumerate(zip(waiting, writes, strict=True)):
            if replies[number].state == "done":
                switch.record.update(echo := flatten(replies[number].result))
                problems.append(mismatch(live.tables[switch.table], write, echo))
            elif replies[number].state != "unknown" or attempt == ATTEMPTS - 1:
                problems.append(
                    f"the instance did not set {switch.table}.{switch.column} ({replies[number].message})."
                )
        if not (waiting := [s for number, s in enumerate(waiting) if replies[number].state == "unknown"]):
            break
        pause(attempt)
    if any(problems):
        raise Refusal(
            *(
                error("write", each, "Switch it in Studio instead.", found.address)
                for each in problems
                if each
            )
        )


def _result(found: Named, findings: list[Finding]) -> Switched:
    stack, active = found.entry.stack if found.entry else None, any(each.is_on for each in found.switches)
    return Switched(found.kind.name, found.name, found.address or None, stack, active, findings)
