"""Read, open and annotate change requests. Nothing here can approve one or move it to another state."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from a2a_iac.findings import Refusal, error
from a2a_iac.servicenow.backoff import ATTEMPTS, pause
from a2a_iac.servicenow.calls import Call, Record, Reply
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.queries import Query
from a2a_iac.servicenow.writing import Write

TABLE = "change_request"
STATES = {
    "New": "-5",
    "Assess": "-4",
    "Authorize": "-3",
    "Scheduled": "-2",
    "Implement": "-1",
    "Review": "0",
    "Closed": "3",
    "Canceled": "4",
}
TEXT_LENGTH = 4000
TITLE_LENGTH = 160
_API = "/api/sn_chg_rest/change"
_FIELDS = ("number", "state", "approval", "on_hold", "start_date", "end_date", "correlation_id")
_ROLES = "The account needs the role itil or change_manager, or sn_change_read if it only reads them."


class ChangeRequest(NamedTuple):
    sys_id: str
    number: str
    state: str
    approval: str
    on_hold: str
    start_date: str
    end_date: str
    correlation_id: str


def refusal(message: str, hint: str) -> Refusal:
    return Refusal(error("change-request", message, hint))


def state_name(state: str) -> str:
    return next((name for name, stored in STATES.items() if stored == state), f"state {state}")


def find(client: Client, column: str, values: Sequence[str]) -> list[ChangeRequest]:
    """Oldest first. Through the Table API, which tells when a row or a column is hidden."""
    [answer] = client.read([Query(TABLE, column, tuple(values), _FIELDS)])
    hidden = [name for name in _FIELDS if any(name not in record for record in answer.records)]
    if answer.gap or hidden:
        cause = answer.gap or f"its column {hidden[0]} is hidden from this account"
        raise refusal(f"cannot read {TABLE}: {cause}.", _ROLES)
    found = [ChangeRequest(r["sys_id"], *(r[name] for name in _FIELDS)) for r in answer.records]
    return sorted(found, key=lambda request: request.number)


def create(client: Client, title: str, summary: str, correlation: str, template: str | None) -> ChangeRequest:
    """`correlation` is how the request is found again, also when the reply to its creation is lost."""
    known = {request.sys_id for request in find(client, "correlation_id", [correlation])}

    def made() -> list[ChangeRequest]:
        return [each for each in find(client, "correlation_id", [correlation]) if each.sys_id not in known]

    values = {"short_description": title, "correlation_id": correlation}
    if template:
        # This call may read nothing but its query, which is too short for the summary.
        url = f"{_API}/standard/{_template_id(client, template)}?{urlencode(values, quote_via=quote)}"
        calls = [Call("POST", url, values, optional=True, expected=200)]
    else:
        values |= {"type": "normal", "description": summary}
        calls = [
            Call("POST", _API, values, optional=True, expected=200),
            Call("POST", f"/api/now/table/{TABLE}", values),
        ]
    reply = _send(client, calls, lambda: bool(made()))
    if reply.state != "done":
        raise refusal(f"the instance did not open a change request ({reply.message}).", _ROLES)
    if found := made():
        return found[0]
    number = next((record.get("number") for record in _records(reply.result)), None) or "a request"
    message = f"the instance opened {number}, but did not keep the plan's digest in its correlation_id."
    raise refusal(message, "Cancel it, and let this account write that column.")


def _template_id(client: Client, template: str) -> str:
    if re.fullmatch("[0-9a-f]{32}", template):
        return template
    [term] = Query("", "name", (template,), ()).terms()
    call = Call("GET", f"{_API}/standard/template?sysparm_query={quote(term, safe='')}", optional=True)
    reply = _send(client, [call], lambda: False)
    if reply.state != "done":
        message = f"cannot list the templates through the Change Management API ({reply.message})."
        raise refusal(message, "Give the account that API, or leave out `change.template`.")
    # The API drops a filter that it does not understand.
    named = [
        each for each in _records(reply.result) if each.get("name", "").casefold() == template.casefold()
    ]
    active = [each for each in named if each.get("active") != "false"]
    if len(active) != 1:
        message = f'{len(active) or "no"} active standard change templates are named "{template}".'
        raise refusal(message, "Set `change.template` to the name or the sys_id of one.")
    return quote(active[0]["sys_id"], safe="")


def _records(result: Any) -> list[Record]:
    """This API gives one record or a list, each field as {value, display_value}, and a last `__meta`."""
    listed = result if isinstance(result, list) else [result]
    return [
        {name: _text(field) for name, field in each.items()}
        for each in listed
        if isinstance(each, dict) and "sys_id" in each
    ]


def _text(field: Any) -> str:
    value = field.get("value", "") if isinstance(field, dict) else field
    return str(value).lower() if isinstance(value, bool) else str(value)


def justify(client: Client, request: ChangeRequest, text: str) -> str:
    """Fill in the justification, unless it has one. Gives the cause if that failed."""
    [answer] = client.read([Query(TABLE, "sys_id", (request.sys_id,), ("justification",))])
    if any(record.get("justification") for record in answer.records):
        return ""
    return _patch(client, request, {"justification": text}, lambda: False)


def add_note(client: Client, request: ChangeRequest, text: str) -> str:
    """Gives the cause if it may have failed. Each write adds an entry, so one in doubt is not repeated."""
    return _patch(client, request, {"work_notes": text[:TEXT_LENGTH]}, None)


def _patch(
    client: Client, request: ChangeRequest, values: Mapping[str, str], landed: Callable[[], bool] | None
) -> str:
    calls = [
        Call("PATCH", f"{_API}/{request.sys_id}", values, optional=True),
        Write("PATCH", TABLE, request.sys_id, values, ("number",)).call(),
    ]
    reply = _send(client, calls, landed)
    with suppress(LookupError, TypeError):
        record = reply.result[0] if isinstance(reply.result, list) else reply.result
        if ignored := values.keys() & record["__meta"]["ignoredFields"]:
            return f"the instance ignored {', '.join(ignored)}"
    return reply.message


def is_attached(client: Client, request: ChangeRequest, name: str) -> bool:
    url = f"/api/now/attachment?sysparm_query={quote(f'table_sys_id={request.sys_id}', safe='')}"
    listed = _records(_send(client, [Call("GET", url, optional=True)], lambda: False).result)
    return any((each.get("table_sys_id"), each.get("file_name")) == (request.sys_id, name) for each in listed)


def attach(client: Client, request: ChangeRequest, name: str, media_type: str, content: bytes) -> str:
    """Gives the cause if it failed."""
    query = urlencode({"table_name": TABLE, "table_sys_id": request.sys_id, "file_name": name})
    call = Call("POST", f"/api/now/attachment/file?{query}", optional=True, file=(media_type, content))
    return _send(client, [call], lambda: is_attached(client, request, name)).message


def _send(client: Client, ways: Sequence[Call], landed: Callable[[], bool] | None) -> Reply:
    """Try each way until one is not refused: an instance may lack the Change Management API.

    A call whose outcome is unknown is sent again only if `landed` can tell that it had no effect.
    """
    for call in ways:
        for attempt in range(ATTEMPTS):
            reply = client.wire.send(call)
            if reply.state in ("done", "refused") or (reply.state == "unknown" and landed is None):
                break
            pause(attempt, reply.retry_after)
            if reply.state == "unknown" and landed and landed():
                return Reply("done")
        if reply.state != "refused":
            break
    return reply
