"""Which addresses a run covers, given `--only`."""

from collections.abc import Collection, Sequence

from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.manifest.project import Project
from a2a_iac.resources.desired import KINDS, addresses, needs


def select(project: Project, only: Sequence[str]) -> list[str]:
    """The declared addresses among `only`, with all that they depend on."""
    declared = addresses(project)
    if not only:
        return declared
    # An ACL or a channel has no records but those of its agents.
    parts = {address for address in only if address.partition(".")[0] not in KINDS}
    chosen = {a for a in declared if a in only or not parts.isdisjoint(needs(project, a))}
    for address in reversed(declared):
        if address in chosen:
            chosen.update(needs(project, address))
    return [address for address in declared if address in chosen]


def check_known(only: Sequence[str], known: Collection[str]) -> None:
    hint = "An address is <kind>.<key>, such as agent.advisor."
    if unknown := [address for address in only if address not in known]:
        raise Refusal(
            *(
                error(
                    "usage",
                    f'--only: nothing is called "{a}".',
                    did_you_mean(a if "." in a else f"agent.{a}", known, hint),
                )
                for a in unknown
            )
        )


def with_neighbours(project: Project, chosen: Sequence[str]) -> list[str]:
    """Also the agents whose cards decide the endpoint of a chosen alias."""
    picked = set(chosen)
    agents = [
        f"agent.{key}"
        for key, agent in project.stack.agents.items()
        if f"agent.{key}" not in picked
        and f"alias.{agent.alias}" in picked
        and not project.stack.aliases[agent.alias].url
    ]
    return select(project, [*chosen, *agents]) if agents else list(chosen)
