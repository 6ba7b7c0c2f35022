"""The applicability script that the platform gives a new agent and its version. It returns false."""

import re
from collections.abc import Iterator
from typing import Any

from a2a_iac.engine.plan.templates import left_templates
from a2a_iac.engine.rows import Template
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kit.build import Build
from a2a_iac.servicenow.writing import SCRIPT_WRITER

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_CURE = (
    f"Give the deploying account the role {SCRIPT_WRITER} and apply again, or empty it by hand. "
    "If the agent works as it is, accept that with `ignore: [declined]`."
)


def only_returns_false(script: str) -> bool:
    """The template's comments differ from release to release, so only its code is looked at."""
    return re.findall(r"\breturn\b\s*(\w*)", _COMMENT.sub("", script)) == ["false"]


def template(agent: Agent) -> Template:
    return Template("applicability_script", only_returns_false, _CURE, accepted="declined" in agent.ignore)


def accepted_templates(build: Build[Any]) -> Iterator[Finding]:
    """`ignore` drops these at once, unless a policy forbids that."""
    survey = build.context.survey
    for row, left in left_templates(survey, survey.states[build.prefix]):
        if left.accepted:
            message = f"the instance has kept its template in {row.table}.{left.column}."
            yield warning("declined", message, "Remove `declined` from `ignore`, so that apply tries again.")
