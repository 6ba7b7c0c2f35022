"""The ASGI application: HTTP in, a call to the instance, a demo agent or an admin action, HTTP out."""

import secrets
from email.utils import formatdate

from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from . import admin, demo_agent
from .faults import ReplyLost
from .gateway import Gateway
from .sessions import session_cookie, session_id
from .wire import Call


def build_app(gateway: Gateway) -> ASGIApp:
    instance = gateway.instance
    demo_agents = demo_agent.DemoAgents(instance)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            call = await _call(Request(scope, receive))
            headers = {}
            if call.path.startswith(demo_agent.PREFIX):
                reply = await demo_agents.serve(call)
            elif call.path.startswith(admin.PREFIX):
                reply = admin.serve_admin(instance, call)
            else:
                reply = await gateway.serve(call, len(scope["raw_path"]) + len(scope["query_string"]))
                headers = _platform_headers(call, reply.status)
        except ClientDisconnect:
            return
        except ReplyLost:
            # The server closes a connection whose response is left unfinished.
            await send(
                {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"64")]}
            )
            return
        headers |= {"Date": formatdate(instance.now(), usegmt=True), **reply.headers}
        background = BackgroundTask(reply.afterwards) if reply.afterwards else None
        await Response(reply.body, reply.status, headers, background=background)(scope, receive, send)

    return app


async def _call(request: Request) -> Call:
    headers = dict(request.headers)
    return Call(
        headers.get("x-http-method-override", request.method).upper(),
        request.scope["path"],
        dict(request.query_params),
        headers,
        await request.body(),
        origin=f"http://{headers.get('host', '127.0.0.1')}",
    )


def _platform_headers(call: Call, status: int) -> dict[str, str]:
    return {
        "Cache-Control": "no-cache, no-store, must-revalidate",
        "X-Is-Logged-In": str(status != 401 and call.path.startswith("/api/")).lower(),
        "X-Transaction-ID": secrets.token_hex(6),
        # A client that keeps this cookie finds its requests served one at a time.
        **({} if session_id(call) else session_cookie()),
    }
