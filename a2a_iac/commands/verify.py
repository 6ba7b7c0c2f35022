"""Run the calls with which each kind tests its deployed entries."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.make import located
from a2a_iac.commands.selection import select
from a2a_iac.kinds import KINDS
from a2a_iac.kit.build import Facts
from a2a_iac.manifest.project import Project
from a2a_iac.report.trials import Verification

_AT_ONCE = 32


def verify(
    project: Project, instance: Instance, only: Sequence[str] = (), *, planning: bool = False
) -> Verification:
    """Someone else's entry has no fingerprint here. Its secret is sent all the same, unless `planning`."""
    instance.target.check_secrets(project.entries)
    agreed = [each for each in project.entries.values() if getattr(each, "existing", False) and not planning]
    # A call can involve entries that the chosen ones do not link to, so all are located.
    chosen, context = list(select(project, only)), located(project, instance, project.entries, only, Facts())
    with instance.caller(project.judge(), agreed) as caller, ThreadPoolExecutor(_AT_ONCE) as pool:
        jobs = context.survey.live.settle_whole(
            lambda: [
                job for kind in KINDS.values() if kind.verify for job in kind.verify(context, chosen, caller)
            ]
        )
        return Verification([trial for trials in pool.map(lambda job: job(), jobs) for trial in trials])
