"""The way of a request through the instance: queues, delays, faults, sign-in, and then its API."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from . import attachment_api, change_api
from .accounts import Caller
from .batch_api import batch_items, batch_reply
from .faults import Fault, Unserviced
from .inbound import PREFIX, serve_inbound
from .instance import Instance
from .intake import sent_values
from .latency import WORKERS, Workers, sleep_until
from .sessions import Sessions, session_id
from .sign_in import identify
from .table_api import serve_table
from .tokens import Tokens
from .traffic import LoggedRequest, Traffic, Write
from .wire import Call, Refusal, Reply, html_reply, json_reply, no_resource

_URL_BYTES = 8192
_QUEUE = 50
_SESSION_QUEUE = 10


@dataclass
class _Timeline:
    """How far one request has got, in booked time."""

    at: float


class Gateway:
    def __init__(self, instance: Instance, traffic: Traffic) -> None:
        self.instance = instance
        self.tokens = Tokens(instance)
        self.sessions = Sessions(instance)
        self._traffic = traffic
        self._workers = Workers()
        self._in_flight: Counter[str] = Counter()  # by session; most requests have none
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def serve(self, call: Call, url_bytes: int) -> Reply:
        """Raises ReplyLost when a fault says so."""
        traffic, session = self._traffic, session_id(call)
        timeline = _Timeline(time.monotonic() + self.instance.behaviour.request_ms / 1000)
        items = call.json.get("rest_requests") if call.is_batch and isinstance(call.json, dict) else None
        count = len(items) if isinstance(items, list) else 0
        traffic.requests.append(LoggedRequest(call.method, call.path, "cookie" in call.headers, count))
        if url_bytes > _URL_BYTES:
            return html_reply(414, "414 Request-URI Too Large")
        if self._in_flight.total() >= WORKERS + _QUEUE:
            return Refusal(429, "Rate limit exceeded").reply
        if session and self._in_flight[session] > _SESSION_QUEUE:
            return Reply(202)

        self._in_flight += Counter([session])
        traffic.peak_concurrency = max(traffic.peak_concurrency, self._in_flight.total())
        try:
            await sleep_until(timeline.at)
            if not session:
                return await self._request(call, timeline)
            # A session runs one transaction at a time.
            turn = self._turns.setdefault(session, asyncio.Lock())
            waited = turn.locked()
            async with turn:
                timeline.at = time.monotonic() if waited else timeline.at
                return await self._request(call, timeline)
        except Unserviced:
            return html_reply(503, "Service Unavailable")
        finally:
            self._in_flight -= Counter([session])

    async def _request(self, call: Call, timeline: _Timeline) -> Reply:
        fault = self._traffic.fault_for(call)
        if not call.is_batch:
            await self._work(call, timeline)
            return self._run(call, None, fault)
        try:
            try:
                reply = await self._batch(call, timeline) if not fault or fault.applied else Reply(204)
                return fault.answer(reply) if fault else reply
            except Unserviced:
                return batch_reply(call, batch_items(call), [], 0)
        except Refusal as refusal:
            return refusal.reply

    async def _batch(self, call: Call, timeline: _Timeline) -> Reply:
        behaviour = self.instance.behaviour
        caller = identify(self.instance, self.tokens, self.sessions, call)
        if not behaviour.batch or call.method != "POST":
            raise no_resource()
        items = batch_items(call)[:: -1 if behaviour.batch_reversed else 1]
        session = self.sessions.proven(call) if behaviour.elevation_in_batch else None
        started = timeline.at
        replies: list[Reply] = []
        for item in items:
            fault = self._traffic.fault_for(item.call)
            await self._work(item.call, timeline)
            if timeline.at - started > behaviour.batch_cutoff_seconds:
                fault = Fault.unserviced(applied=behaviour.batch_cutoff_applies)
            # Elevation is looked at afresh, since it can lapse in the middle of a batch.
            caller = replace(caller, elevated=bool(session and session.elevated))
            try:
                replies.append(self._run(item.call, caller, fault))
            except Unserviced:
                break
        return batch_reply(call, items, replies, round((timeline.at - started) * 1000))

    async def _work(self, call: Call, timeline: _Timeline) -> None:
        behaviour = self.instance.behaviour
        milliseconds = behaviour.write_ms if call.is_write else behaviour.read_ms
        if call.is_write and call.table == "sys_properties":
            milliseconds += behaviour.property_write_ms
        timeline.at = self._workers.book(timeline.at, milliseconds / 1000)
        await sleep_until(timeline.at)

    def _run(self, call: Call, caller: Caller | None, fault: Fault | None) -> Reply:
        with self.instance.store.lock:
            if fault and not fault.applied:
                reply = fault.answer(Reply(204))
                self._log(call, reply, ran=False)
                return reply
            try:
                self.instance.follow_switches()
                reply = self._route(call, caller)
            except Refusal as refusal:
                reply = refusal.reply
            self._log(call, reply, ran=True)
        return fault.answer(reply) if fault else reply

    def _log(self, call: Call, reply: Reply, *, ran: bool) -> None:
        if call.is_write:
            values = sent_values(call)
            sys_id = reply.sys_id or call.sys_id or values.get("sys_id", "")
            landed = ran and reply.status < 300
            self._traffic.log_write(Write(call.method, call.table, sys_id, values, reply.status, landed))

    def _route(self, call: Call, caller: Caller | None) -> Reply:
        if caller is None:
            if (call.method, call.path) == ("POST", "/oauth_token.do"):
                return self.tokens.endpoint(call)
            if call.path == "/angular.do":
                return self.sessions.angular(call)
            if call.path == "/logout.do":
                return self.sessions.sign_out(call)
            if call.path.startswith(PREFIX):
                return serve_inbound(self.instance, self.tokens, call)
            if not call.path.startswith("/api/"):
                return html_reply(404, "Page not found")
            caller = identify(self.instance, self.tokens, self.sessions, call)
        if call.table:
            return serve_table(self.instance, caller, call)
        if call.path.startswith(change_api.PREFIX):
            return change_api.serve_changes(self.instance, caller, call)
        if call.path.startswith(attachment_api.PREFIX):
            return attachment_api.serve_attachments(self.instance, caller, call)
        if call.path == "/api/now/ui/user/current_user":
            user = {"user_name": caller.user["user_name"], "user_sys_id": caller.user["sys_id"]}
            return json_reply(200, {"result": user})
        if call.path == "/api/now/ui/impersonate/role":
            return self.sessions.roles(call, caller)
        raise no_resource()
