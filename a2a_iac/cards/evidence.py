"""Find out whether an endpoint takes messages, with calls that give the agent nothing to run."""

from dataclasses import dataclass
from uuid import uuid4

from a2a_iac.cards.exchange import Reply
from a2a_iac.cards.jsonrpc import (
    INVALID_PARAMS,
    OPERATION_UNSUPPORTED,
    TASK_NOT_FOUND,
    Call,
    Endpoint,
    Protocol,
)
from a2a_iac.findings import Finding, error


@dataclass(frozen=True, repr=False)
class Evidence:
    protocol: Protocol
    call: Call
    """The last call that was made."""
    served: bool | None = None
    """None if the answers prove neither."""
    fault: Finding | None = None
    """What stands in the way of every version of the protocol."""


def _is_mcp(endpoint: Endpoint) -> bool:
    client = {"name": "a2a-iac", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    reply = endpoint.call("initialize", params, {"Accept": "application/json, text/event-stream"}).reply
    # The answer is JSON or an event stream, as the server prefers.
    return isinstance(reply, Reply) and reply.status == 200 and b'"serverInfo"' in reply.body


def gather(endpoint: Endpoint, protocol: Protocol, *, thorough: bool = False) -> Evidence:
    """Ask for a task that does not exist; if that proves nothing, or to be `thorough`, send no message."""
    task = endpoint.call(protocol.get_task, {"id": str(uuid4())}, protocol.headers)
    if fault := endpoint.obstacle(task):
        return Evidence(protocol, task, fault=fault)
    knows_tasks = task.result is not None or task.code == TASK_NOT_FOUND
    if knows_tasks and not thorough:
        return Evidence(protocol, task, served=True)

    # A hand-written server may take messages and have no tasks, so only this call can rule it out.
    empty = endpoint.call(protocol.send, {}, protocol.headers)
    if not isinstance(empty.reply, Reply) or empty.status == 502:
        # Such a server may also drop the connection over the missing message, which a gateway reports as 502.
        return Evidence(protocol, empty)
    if fault := endpoint.obstacle(empty):
        return Evidence(protocol, empty, fault=fault)
    if not empty.is_jsonrpc:
        if empty.status in (400, 422, 500):
            return Evidence(protocol, empty)
        return Evidence(protocol, empty, fault=endpoint.not_jsonrpc(empty.reply))
    if empty.method_unknown or empty.code == OPERATION_UNSUPPORTED:
        return Evidence(protocol, empty, served=False)
    # An MCP server gives both calls the same error, and which one depends on its SDK.
    if not knows_tasks and empty.code == task.code and _is_mcp(endpoint):
        hint = "Put the URL of an A2A JSON-RPC endpoint in the card's `url`."
        fault = error("transport", f"{endpoint.label} is an MCP server, not an A2A agent.", hint)
        return Evidence(protocol, empty, fault=fault)
    if knows_tasks or empty.result is not None or empty.code == INVALID_PARAMS:
        return Evidence(protocol, empty, served=True)
    return Evidence(protocol, empty)
