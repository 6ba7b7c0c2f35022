"""The instance as an A2A server: the cards and endpoints of its exposed agents."""

import re
from dataclasses import replace

from . import a2a
from .inbound_access import SCOPE, admit
from .instance import Instance
from .push import prepare_push
from .records import Writer, as_text
from .rules import RULES
from .schema import CALLBACKS, Row
from .tokens import Tokens
from .wire import Call, Refusal, Reply, json_reply, no_resource

PREFIX = "/api/sn_aia/a2a/"
_CARD = re.compile(r"v2/agent_card/id/([^/]+)|id/([^/]+)/well_known/agent_json")
_EXECUTE = re.compile(r"v[12]/agent/id/([^/]+)")
_PROPERTIES = ("sn_aia.external_agents.enabled", "sn_aia.internal_agents.enabled_external")


def serve_inbound(instance: Instance, tokens: Tokens, call: Call) -> Reply:
    path = call.path.removeprefix(PREFIX)
    if instance.behaviour.agents_installed:
        if call.method == "GET" and (match := _CARD.fullmatch(path)):
            if instance.behaviour.card_needs_auth:
                admit(instance, tokens, call)
            return _card(call, _exposed(instance, match[1] or match[2]), "v2" if match[1] else "v1")
        if call.method == "POST" and (match := _EXECUTE.fullmatch(path)):
            user = admit(instance, tokens, call)
            return _execute(Writer(instance, RULES, user["user_name"]), call, _exposed(instance, match[1]))
    raise no_resource()


def _exposed(instance: Instance, sys_id: str) -> Row:
    if not all(map(instance.property_is_true, _PROPERTIES)):
        raise Refusal(500, "This operation is not supported")
    agent = instance.get("sn_aia_agent", sys_id)
    if not agent or not instance.find("sn_aia_agent_config", agent=sys_id, public="true", active="true"):
        raise Refusal(400, "No agent available")
    return agent


def _card(call: Call, agent: Row, version: str) -> Reply:
    url = f"{call.origin}{PREFIX}{version}/agent/id/{agent['sys_id']}"
    # A real card lists the agent's tools, which the sandbox does not have.
    skill = {"id": agent["sys_id"], "name": agent["name"], "description": agent["description"], "tags": []}
    flow = {"tokenUrl": f"{call.origin}/oauth_token.do", "scopes": {SCOPE: "Call AI agents over A2A"}}
    security = {
        "securitySchemes": {"oauth": {"type": "oauth2", "flows": {"clientCredentials": flow}}},
        "security": [{"oauth": [SCOPE]}],
    }
    return json_reply(200, a2a.card(agent["name"], agent["description"], url, [skill]) | security)


def _execute(writer: Writer, call: Call, agent: Row) -> Reply:
    instance = writer.instance
    pushes = []

    def send(message: a2a.Message) -> a2a.Json:
        if instance.find("sys_cs_channel", name="AI Agent A2A Channel", synchronous="true"):
            return _run(writer, agent, message)
        # The channel decides: asking for a blocking call makes no difference.
        url = as_text(message.push.get("url"))
        if not url:
            raise a2a.RpcError(-32602, "Invalid params: a push notification URL is required", status=400)
        callback = instance.first(CALLBACKS, url=url, state="verified")
        if not callback:
            raise a2a.RpcError(-32003, "Push Notification is not supported")
        task = _run(writer, agent, message)
        pushes.append(prepare_push(instance, callback, as_text(message.push.get("token")), task))
        return a2a.submitted_task(task["id"], message.context_id)

    reply = a2a.answer(call, send, lambda task_id: _recorded(instance, agent, task_id))
    return replace(reply, afterwards=pushes[0]) if pushes else reply


def _run(writer: Writer, agent: Row, message: a2a.Message) -> a2a.Json:
    text = f"{agent['name']} received: {message.text}"
    times = dict.fromkeys(("start_time", "end_time"), writer.instance.timestamp())
    with writer.instance.store.transaction():
        plan = writer.insert(
            "sn_aia_execution_plan",
            agent=agent["sys_id"],
            objective=message.text,
            state="completed",
            status="success",
            run_type="a2a",
            _context_id=message.context_id,
            **times,
        )
        writer.insert(
            "sn_aia_execution_task",
            execution_plan=plan["sys_id"],
            type="agent",
            status="success",
            order="100",
            description=agent["name"],
            target_document_table="sn_aia_agent",
            target_document_id=agent["sys_id"],
            output=text,
            **times,
        )
    return a2a.completed_task(plan["sys_id"], message.context_id, text)


def _recorded(instance: Instance, agent: Row, task_id: str) -> a2a.Json | None:
    plan = instance.first("sn_aia_execution_plan", sys_id=as_text(task_id), agent=agent["sys_id"])
    task = plan and instance.first("sn_aia_execution_task", execution_plan=plan["sys_id"])
    if not plan or not task:
        return None
    return a2a.completed_task(plan["sys_id"], plan.get("_context_id", ""), task["output"])
