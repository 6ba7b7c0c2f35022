"""`request-change`: open a change request for a plan, or find the one that it has."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from a2a_iac.commands.apply.guards import check_allowed, still_as_planned
from a2a_iac.commands.apply.wording import reworded
from a2a_iac.commands.change.digest import allowances, carried, digest
from a2a_iac.commands.instance import Instance
from a2a_iac.commands.plan.writers import last_writers
from a2a_iac.engine.ledger.unfinished import Unfinished
from a2a_iac.findings import Finding, warning
from a2a_iac.report import html
from a2a_iac.report.document import Plan
from a2a_iac.report.terminal import change_lines
from a2a_iac.report.text import inert
from a2a_iac.results import versioned
from a2a_iac.servicenow import change_requests
from a2a_iac.servicenow.change_requests import STATES, TEXT_LENGTH, TITLE_LENGTH, ChangeRequest, state_name

_OVER = (STATES["Review"], STATES["Closed"], STATES["Canceled"])


@dataclass(frozen=True)
class Requested:
    number: str | None
    """None if the plan writes nothing, and so needs no request."""
    created: bool
    state: str
    digest: str
    link: str
    findings: list[Finding]

    @versioned
    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def request_change(instance: Instance, holder: Instance, plan: Plan) -> Requested:
    check_allowed(instance, plan)
    client, template = holder.client, instance.target.environment.change.template
    request, page = _existing(instance, holder, plan), f"{instance.target.name}.plan.html"
    # A request for the rest of its plan is left as it was approved.
    if request and (carried(request) != digest(plan) or change_requests.is_attached(client, request, page)):
        return _requested(holder, request, created=False)
    comparison = still_as_planned(instance, plan, instance.survey(plan.stack))
    writers = last_writers(instance, comparison.context.survey, plan.stack, comparison.changes.values())
    plan = reworded(instance, plan, comparison, writers)
    if not plan.changes:
        return Requested(None, False, "", "", "", [])
    request, summary = _existing(instance, holder, plan), _summary(plan, page)
    created = request is None
    if request is None:
        title = inert(f'a2a-iac: the stack "{plan.stack}" on {plan.title}: {plan.counts}')[:TITLE_LENGTH]
        request = change_requests.create(client, title, summary, digest(plan), template)
    causes = {}
    if template:
        # A template's description cannot be overridden.
        causes["the summary"] = change_requests.justify(client, request, summary)
    if created or not change_requests.is_attached(client, request, page):
        causes[page] = change_requests.attach(client, request, page, "text/html", html.render(plan).encode())
    hint = "Mend the cause and run this again, or add it by hand."
    findings = [
        warning("change-request", f"{what} did not reach {request.number} ({cause}).", hint)
        for what, cause in causes.items()
        if cause
    ]
    return replace(_requested(holder, request, created=created), findings=findings)


def _requested(holder: Instance, request: ChangeRequest, *, created: bool) -> Requested:
    link = f"{holder.url}/{change_requests.TABLE}.do?sys_id={request.sys_id}"
    return Requested(request.number, created, state_name(request.state), carried(request), link, [])


def _existing(instance: Instance, holder: Instance, plan: Plan) -> ChangeRequest | None:
    """One for this plan, or for the plan of which this is the rest. One that is over does not count."""
    if not plan.changes:
        return None
    allowed = Unfinished(instance.client, plan.stack).allowances
    begun = change_requests.find(holder.client, "number", sorted({each.request for each in allowed}))
    found = [request for request in begun if allowances(plan, request) <= allowed]
    found += change_requests.find(holder.client, "correlation_id", [digest(plan)])
    states = instance.target.environment.change.states
    return next((request for request in found if request.state in states or request.state not in _OVER), None)


def _summary(plan: Plan, page: str) -> str:
    head = [
        f'The stack "{plan.stack}" on {plan.title}: {plan.counts}.',
        f"Changes that widen access: {len(plan.widenings)}.",
        f"Digest: {digest(plan)}",
        "",
    ]
    gravest_first = sorted(plan.changes, key=lambda change: not (change.deletes or change.wider_access))
    lines = [*head, *(line for change in gravest_first for line, _ in change_lines(change))]
    text, cut = "\n".join(map(inert, lines)), f"\nThis is cut short. The whole plan is attached as {page}."
    # The platform counts in UTF-16, where a character may take two places.
    if len(encoded := text.encode("utf-16-le")) <= 2 * TEXT_LENGTH:
        return text
    return encoded[: 2 * (TEXT_LENGTH - len(cut))].decode("utf-16-le", "ignore") + cut
