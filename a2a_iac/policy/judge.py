"""Apply `ignore` and `policy.forbid` to findings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from a2a_iac.addresses import kind_of
from a2a_iac.findings import Finding
from a2a_iac.kinds import INLINE
from a2a_iac.kit.markers import links_of
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import CODES
from a2a_iac.policy import limits
from a2a_iac.policy.limits import Policies

# Going on without a card, or sending a credential wherever a card says, is not a matter of taste.
_NEVER_IGNORED = ("endpoint-origin", "card-unreachable")


class Judge:
    """Called with findings, it gives those that stand: once each, with their level and place."""

    def __init__(
        self,
        policies: Policies,
        entries: Mapping[str, Entry],
        place_of: Callable[[Finding], str] = lambda _: "",
    ) -> None:
        self._policies, self._entries, self._place_of = policies, entries, place_of
        self.ignored: dict[Finding, None] = {}
        """What `ignore` has dropped so far. A policy that is added later may still forbid it."""

    def __call__(self, findings: Iterable[Finding]) -> list[Finding]:
        standing = []
        for finding in findings:
            finding = replace(finding, place=finding.place or self._place_of(finding))
            if name := forbidding(self._policies, finding.code):
                standing.append(_forbidden(finding, name))
            elif finding.code in limits.CODES:
                standing.append(replace(finding, level="error"))
            elif _can_be_ignored(finding) and self._is_ignored(finding.code, finding.address):
                self.ignored[finding] = None
            else:
                standing.append(finding)
        return list(dict.fromkeys(standing))

    def _accepts(self, address: str, code: str) -> bool:
        return address in self._entries and code in self._entries[address].ignore

    def _is_ignored(self, code: str, address: str) -> bool:
        links = links_of(self._entries[address]) if address in self._entries else ()
        sources = [linked for linked, link in links if link.shares_ignore]
        return any(self._accepts(each, code) for each in (address, *sources)) or self._users_accept(
            code, address
        )

    def _users_accept(self, code: str, address: str) -> bool:
        """What can be written inline is covered by the `ignore` of all who use it."""
        users = self._users[address] if kind_of(address) in INLINE else []
        return bool(users) and all(
            self._accepts(user, code) or self._users_accept(code, user) for user in users
        )

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for address, entry in self._entries.items():
            for linked, _ in links_of(entry):
                found[linked].append(address)
        return found


def forbidding(policies: Policies, code: str) -> str:
    """The name of a policy that forbids the code; empty if none does."""
    return next((name for name, policy in policies.items() if code in policy.forbid), "")


def _forbidden(finding: Finding, policy: str) -> Finding:
    hint = f"{policy[0].upper()}{policy[1:]} forbids {finding.code}, whatever `ignore` says."
    if hint not in finding.hint:
        finding = replace(finding, hint=f"{finding.hint} {hint}".lstrip())
    return replace(finding, level="error")


def _can_be_ignored(finding: Finding) -> bool:
    return finding.code in CODES and not (finding.level == "error" and finding.code in _NEVER_IGNORED)
