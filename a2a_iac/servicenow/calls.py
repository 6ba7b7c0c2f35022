"""One REST call, and what its answer really means."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from sys import intern
from typing import Any, Literal

Record = dict[str, str]

_EXPECTED = {"GET": 200, "POST": 201, "PATCH": 200, "DELETE": 204}


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    body: Mapping[str, Any] | None = field(default=None, repr=False)
    secret: bool = False
    """The body holds a secret, so no text from the answer may be shown: it could be an echo."""
    batch: bool = False
    optional: bool = False
    """Sign-in policies are set for each API, so a 401 from one that we can do without settles nothing."""
    bulky: bool = False
    """Its answer may be megabytes long, so a batch has only one such."""
    expected: int = 0
    """The status of success, for an API that differs in that from the Table API."""
    file: tuple[str, bytes] | None = field(default=None, repr=False)
    """A media type and the bytes to send, in place of a body."""


@dataclass(frozen=True)
class Reply:
    state: Literal["done", "refused", "unsent", "unknown"]
    """An unsent call had no effect and may be sent again. An unknown one may or may not have run."""
    status: int = 0
    message: str = ""
    result: Any = field(default=None, repr=False)
    total: int | None = None
    retry_after: int = 0

    @property
    def outcome(self) -> str:
        """As the journal puts it."""
        return "done" if self.state == "done" else f"{self.state}: {self.message}"


def interpret(call: Call, status: int, headers: Mapping[str, str], content: bytes) -> Reply:
    """`headers` is looked up in lower case."""
    document: Any = None
    with suppress(ValueError):
        document = json.loads(content)
    if not isinstance(document, dict):
        document = {}
    result = document if call.batch else document.get("result")
    whole = "serviced_requests" in document if call.batch else isinstance(result, dict | list)
    expected = 200 if call.batch else call.expected or _EXPECTED[call.method]
    # A transaction cancelled in mid-stream answers 200, with part of a result and an error.
    if status == expected and "error" not in document and (whole or status == 204):
        return Reply("done", status, result=result, total=_number(headers, "x-total-count"))
    message = f"HTTP {status}{_cause(call, status, document, content)}"
    if status in (202, 401, 429):
        return Reply("unsent", status, message, retry_after=_number(headers, "retry-after") or 0)
    return Reply("refused" if 300 <= status < 500 and status != 408 else "unknown", status, message)


def _cause(call: Call, status: int, document: dict[str, Any], content: bytes) -> str:
    problem = document.get("error")
    if isinstance(problem, dict) and not call.secret:
        return ": " + " - ".join(str(problem[key])[:300] for key in ("message", "detail") if problem.get(key))
    if b"Hibernating" in content:
        return ": the instance is hibernating"
    return ", but not the JSON that the API gives" if status < 300 else ""


def _number(headers: Mapping[str, str], name: str) -> int | None:
    text = headers.get(name, "")
    return int(text) if text.isdecimal() else None


def flatten(record: Mapping[str, Any]) -> Record:
    """Make every value text: a set reference can come as {link, value}.

    Equal texts become one object: ids and times repeat across rows, and a stored card is also fetched.
    """
    return {
        intern(column): intern(value if type(value) is str else _text(value))
        for column, value in record.items()
    }


def _text(value: Any) -> str:
    if isinstance(value, dict) and "link" in value:
        return str(value.get("value", ""))
    return "" if value is None else json.dumps(value)
