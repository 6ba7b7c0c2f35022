"""Failures that a test can inject, each modelled on one seen in the field."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from .wire import Refusal, Reply, html_reply, json_reply


class ReplyLost(Exception):
    """The connection is to be cut, leaving the caller with no answer."""


class Unserviced(Exception):
    """A batch stops at this item. Outside a batch, the caller gets a 503."""


@dataclass(frozen=True)
class Fault:
    applied: bool  # whether the call still takes effect
    answer: Callable[[Reply], Reply]  # given the true reply, which is empty if the call did not run

    @classmethod
    def status(cls, code: int, retry_after: float | str | None = None, *, applied: bool = False) -> Self:
        reply = Refusal(code, "Rate limit exceeded" if code == 429 else f"Injected HTTP {code}").reply
        if retry_after is not None:
            reply = replace(reply, headers={**reply.headers, "Retry-After": str(retry_after)})
        return cls(applied, lambda _: reply)

    @classmethod
    def html(cls) -> Self:
        """A sleeping developer instance answers every route with a page and a 200."""
        return cls(False, lambda _: html_reply(200, "Instance Hibernating page"))

    @classmethod
    def error_in_200(cls, *, applied: bool = False) -> Self:
        """The time quota ran out after the status line had been sent."""
        error = {"message": "Transaction cancelled: maximum execution time exceeded", "detail": None}
        return cls(applied, lambda _: json_reply(200, {"result": [""], "error": error, "status": "failure"}))

    @classmethod
    def cut_off_json(cls) -> Self:
        """The call runs, and half of its body arrives."""
        return cls(True, lambda reply: replace(reply, body=reply.body[: len(reply.body) // 2]))

    @classmethod
    def dropped_202(cls) -> Self:
        """Too many requests were queued on one session, and this one was thrown away."""
        return cls(False, lambda _: Reply(202))

    @classmethod
    def unserviced(cls, applied: bool = False) -> Self:
        """This item and the rest of its batch are listed as unserviced; this one may have run."""
        return cls(applied, _raising(Unserviced))

    @classmethod
    def lose_reply(cls) -> Self:
        """The call runs, the rest of its batch does not, and the connection is cut."""
        return cls(True, _raising(ReplyLost))


def _raising(outcome: type[Exception]) -> Callable[[Reply], Reply]:
    def answer(reply: Reply) -> Reply:
        raise outcome

    return answer
