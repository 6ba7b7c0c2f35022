"""A call and its reply, alike for an HTTP request and a batch item."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

JSON = "application/json;charset=UTF-8"
TABLE_PATH = re.compile(r"/api/now(?:/(?P<version>v[12]))?/table/(?P<table>[^/]+)(?:/(?P<sys_id>[^/]+))?/?")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(repr=False)  # names in lower case
    body: bytes = field(repr=False)
    origin: str
    in_batch: bool = False

    @cached_property
    def _target(self) -> dict[str, str]:
        match = TABLE_PATH.fullmatch(self.path)
        return match.groupdict("") if match else {}

    @property
    def table(self) -> str:
        """Empty unless this is a Table API call."""
        return self._target.get("table", "")

    @property
    def sys_id(self) -> str:
        return self._target.get("sys_id", "")

    @property
    def version(self) -> str:
        return self._target.get("version", "")

    @property
    def is_write(self) -> bool:
        """A Table API write. A batch is not one, though its items may be."""
        return bool(self.table) and self.method in ("POST", "PUT", "PATCH", "DELETE")

    @property
    def is_batch(self) -> bool:
        return self.path in ("/api/now/v1/batch", "/api/now/batch")

    @cached_property
    def json(self) -> Any:
        """The parsed body, or None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    def flag(self, parameter: str) -> bool:
        return self.params.get(parameter, "").lower() == "true"


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    sys_id: str = ""  # of the row written, for the log
    afterwards: Callable[[], None] | None = None  # run on another thread once the reply is sent


def json_reply(status: int, content: object, headers: Mapping[str, str] | None = None) -> Reply:
    body = json.dumps(content, separators=(",", ":")).encode()
    return Reply(status, body, {"Content-Type": JSON, **(headers or {})})


def html_reply(status: int, title: str) -> Reply:
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"
    return Reply(status, page.encode(), {"Content-Type": "text/html"})


class Refusal(Exception):
    """The platform says no, in its usual error envelope."""

    def __init__(self, status: int, message: str, detail: str | None = None) -> None:
        super().__init__(f"{message}: {detail}" if detail else message)
        self.status = status
        self.reply = json_reply(
            status, {"error": {"message": message, "detail": detail}, "status": "failure"}
        )


def failed(detail: str) -> Refusal:
    """A record ACL, a business rule and a unique index all refuse with this 403."""
    return Refusal(403, "Operation Failed", detail)


def not_authenticated() -> Refusal:
    return Refusal(401, "User is not authenticated", "Required to provide Auth information")


def not_authorized(detail: str = "Failed API level ACL Validation") -> Refusal:
    return Refusal(403, "User Not Authorized", detail)


def no_record() -> Refusal:
    return Refusal(404, "No Record found", "Record doesn't exist or ACL restricts the record retrieval")


def no_resource() -> Refusal:
    """An absent or disabled API is a 400, not a 404."""
    return Refusal(400, "Requested URI does not represent any resource")
