"""Whether a change request allows a write now, and what the request is told afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from a2a_iac.commands.apply.journal import operator
from a2a_iac.commands.change.digest import allowances, carried, digest
from a2a_iac.commands.instance import Instance
from a2a_iac.engine.ledger.unfinished import Unfinished
from a2a_iac.findings import Finding, Refusal, warning
from a2a_iac.report.document import Outcome, Plan
from a2a_iac.report.text import inert
from a2a_iac.servicenow import change_requests
from a2a_iac.servicenow.change_requests import ChangeRequest, refusal, state_name

_ENDINGS = {0: "It is complete", 3: "A step waits for a person", 1: "It is incomplete"}


@dataclass
class Gate:
    instance: Instance
    """The one that is written to."""
    holder: Instance
    """The one that holds the requests."""
    number: str
    _request: ChangeRequest | None = None
    _unfinished: Unfinished | None = None

    def check(self, plan: Plan | None) -> None:
        """Reads the request anew, and refuses unless it allows this plan, or a write that has none."""
        request = self._request = self._read()
        self._check_now(request)
        if not carried(request):
            return
        if plan is None:
            hint = "Give a request that was opened for this work."
            raise refusal(f"{request.number} is for a plan, and allows nothing else.", hint)
        self._unfinished = Unfinished(self.instance.client, plan.stack)
        if carried(request) == digest(plan):
            return
        if beyond := allowances(plan, request) - self._unfinished.allowances:
            message = f"{request.number} is for another plan than this one."
            if any(each.request == request.number for each in self._unfinished.allowances):
                first = min(each.address for each in beyond)
                message = (
                    f"{request.number} allows only the rest of its plan, and not this change to {first}."
                )
            raise refusal(message, "Nothing was changed. Plan again, and run `a2a-iac request-change`.")

    def _read(self) -> ChangeRequest:
        found = change_requests.find(self.holder.client, "number", [self.number])
        if len(found) != 1:
            count, place = len(found) or "no", self.holder.identity
            message = f'{count} change requests on {place} have the number "{self.number}".'
            raise refusal(message, "Give the number of one, such as CHG0030001.")
        return found[0]

    def _check_now(self, request: ChangeRequest) -> None:
        states, number = self.instance.target.environment.change.states, request.number
        later = "Nothing was changed. Run this again once the request allows it."
        if request.state not in states:
            allowed = " or ".join(map(state_name, states))
            raise refusal(f"{number} is in {state_name(request.state)}, not in {allowed}.", later)
        if request.approval == "rejected":
            raise refusal(f"{number} was rejected.", later)
        if request.on_hold == "true":
            raise refusal(f"{number} is on hold.", later)
        try:
            start, end = (
                datetime.fromisoformat(text).replace(tzinfo=UTC)
                for text in (request.start_date, request.end_date)
            )
        except ValueError:
            raise refusal(f"{number} has no window.", "Have its planned start and end dates set.") from None
        now = datetime.fromtimestamp(self.holder.client.wire.now(), UTC)
        if not start <= now <= end:
            window = f"{request.start_date} to {request.end_date} UTC"
            raise refusal(
                f"{number} is outside its window, {window}: it is {now:%F %T} on the instance.", later
            )

    def begin(self, plan: Plan) -> None:
        """Under the lock, before the first write, with the changes as apply itself has worked them out."""
        self.check(plan)
        if self._request and self._unfinished:
            wanted = self._unfinished.allowances | allowances(plan, self._request)
            if cause := self._unfinished.store(wanted):
                message = f"the instance did not record that {self.number} is begun ({cause})."
                raise refusal(message, "Nothing was changed. Run apply again.")

    def end(self, outcome: Outcome) -> Outcome:
        """Under the lock. What is done may not be changed again under any request that was begun."""
        assert self._request
        done, cause = set(outcome.done), ""
        try:
            unfinished = self._unfinished or Unfinished(self.instance.client, outcome.plan.stack)
            cause = unfinished.store({each for each in unfinished.allowances if each.address not in done})
        except Refusal as problem:
            cause = problem.findings[0].message
        message = f"the instance did not record what {self.number} has finished ({cause})."
        found = [warning("change-request", message, "Have the request closed soon.")] if cause else []
        return replace(outcome, change=self._request.number, findings=[*outcome.findings, *found])

    def report(self, outcome: Outcome) -> Outcome:
        plan, journal = outcome.plan, Path(outcome.journal)
        text = (
            f'applied a plan of the stack "{plan.stack}" ({plan.counts}). {_ENDINGS[outcome.exit_code]}: '
            f"{len(outcome.done)} done, {len({wait.address for wait in outcome.waits})} waiting, "
            f"{len(outcome.failed)} failed. Its journal is {journal.name}."
        )
        return replace(outcome, findings=[*outcome.findings, *self.tell(text, journal)])

    def tell(self, text: str, journal: Path | None = None) -> Iterator[Finding]:
        """One work note. The writes are made by now, so a failure here is only a warning."""
        assert self._request
        client, request = self.holder.client, self._request
        note = inert(f"On {self.instance.identity}, a2a-iac run by {operator()} {text}")
        # In a work note, the tag [code] would make the rest HTML.
        note = note.replace("[", "(").replace("]", ")")
        causes = {}
        try:
            if journal:
                content = journal.read_bytes()
                causes["the journal"] = change_requests.attach(
                    client, request, journal.name, "text/plain", content
                )
            causes["the work note"] = change_requests.add_note(client, request, note)
        except Refusal as problem:
            causes["the outcome"] = problem.findings[0].message
        for what, cause in causes.items():
            if cause:
                message = f"{what} may not have reached {request.number} ({cause})."
                yield warning("change-request", message, "Look at the request, and add it by hand.")
