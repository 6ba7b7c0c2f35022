"""The live records of the declared entries, found without waiting for any card."""

from collections.abc import Callable, Sequence

from a2a_iac.engine.diff import assess
from a2a_iac.manifest.project import Project
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.selection import check_known
from a2a_iac.resources import desired
from a2a_iac.resources.kind import Build, Facts


def locate(
    project: Project,
    instance: Instance,
    addresses: Sequence[str],
    only: Sequence[str],
    facts: Callable[[], Facts] = Facts,
) -> Build:
    survey = instance.survey(project.stack.stack)
    check_known(
        only,
        {*desired.addresses(project), *project.absent, *(entry.address for entry in survey.ledger.values())},
    )
    build = Build(project.stack, instance.dictionary, survey, facts(), "")
    assess(survey, desired.resources(project, build, addresses))
    return build
