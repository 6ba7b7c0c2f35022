"""Which entries a run covers, given `--only`."""

from collections.abc import Collection, Sequence

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.kinds import KINDS, SECTIONS
from a2a_iac.kit.spec import Entry
from a2a_iac.manifest.project import Project


def select(project: Project, only: Sequence[str]) -> dict[str, Entry]:
    """The declared entries among `only`, with all that they depend on. With no `only`, every one."""
    if not only:
        return dict(project.entries)
    # An entry that has no records of its own is changed through those that use it.
    parts = {address for address in only if kind_of(address) not in KINDS}
    chosen = {*only, *(address for address, needs in project.needs.items() if not parts.isdisjoint(needs))}
    for address, needs in reversed(project.needs.items()):
        if address in chosen:
            chosen.update(needs)
    return {address: entry for address, entry in project.entries.items() if address in chosen}


def with_users(project: Project, chosen: dict[str, Entry]) -> dict[str, Entry]:
    """Also the entries that decide a value of a chosen one, as an agent's card does its alias's endpoint."""
    incomplete = {address for address, entry in chosen.items() if entry.completed_by_users()}
    users = [a for a, needs in project.needs.items() if a not in chosen and not incomplete.isdisjoint(needs)]
    return select(project, [*chosen, *users]) if users else chosen


def check_known(only: Sequence[str], known: Collection[str]) -> None:
    found = []
    for address in (address for address in only if address not in known):
        hint = did_you_mean(address, known, "An address is <kind>.<key>, such as agent.advisor.")
        # A bare key most likely means an entry that stands alone, and not one written inline in it.
        meant = [each for each in known if key_of(each) == address and SECTIONS[kind_of(each)].stands_alone]
        hint = f'Did you mean "{meant[0]}"?' if meant else hint
        found.append(error("usage", f'--only: nothing is called "{address}".', hint))
    if found:
        raise Refusal(*found)
