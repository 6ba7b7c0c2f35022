"""Agents on loopback whose cards and answers a test can change."""

import json
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import Loopback


class Agents(Loopback):
    """Serves any NAME: its card at /NAME/card.json, and JSON-RPC at /NAME/."""

    def __init__(self):
        super().__init__(_Handler)
        self.cards = {}  # by name, keys to change; None removes one
        self.dead = set()
        self.answers = {}  # by name, the `result` or `error` for message/send
        self.admits = {}  # by name, a test of a call's headers; a call that fails it gets 401
        self.card_admits = {}  # the same, for its card
        self.client_secret = ""  # the only one that /token accepts, if set
        self.moved = {}  # by name, where its card redirects
        self.seen = []  # (method, path, headers, body)

    def card_url(self, name):
        return f"{self.url}/{name}/card.json"

    def card(self, name):
        card = {
            "name": name,
            "description": f"Answers questions about passwords and laptops for {name}.",
            "version": "1.0.0",
            "protocolVersion": "0.3.0",
            "url": f"{self.url}/{name}/",
            "capabilities": {"pushNotifications": True},
            "defaultInputModes": ["text/plain"],
            "skills": [skill("ask"), skill("search")],
        } | self.cards.get(name, {})
        return {key: value for key, value in card.items() if value is not None}

    def calls(self, method):
        return [(path, headers) for _, path, headers, body in self.seen if body.get("method") == method]


def skill(name):
    return {"id": name, "name": name.title(), "description": f"Can {name}.", "tags": [name, "it"]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(("GET", self.path, self.headers, {}))
        name = self.path.split("/")[1]
        if name in self.server.moved:
            self.send_response(302)
            self.send_header("Location", self.server.moved[name])
            self.end_headers()
        elif name in self.server.card_admits and not self.server.card_admits[name](self.headers):
            self._send(name, {}, 401)
        elif self.path.partition("?")[0].endswith("card.json"):
            self._send(name, self.server.card(name))
        else:
            self._send(name, {}, 405)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name = self.path.split("/")[1]
        body = {"form": raw.decode()} if name == "token" else json.loads(raw)
        self.server.seen.append(("POST", self.path, self.headers, body))
        if name == "token" and self.server.client_secret not in body["form"]:
            return self._send(name, {"error": "invalid_client"}, 401)
        if name == "token":
            return self._send(name, {"access_token": "issued-token"})
        if name in self.server.admits and not self.server.admits[name](self.headers):
            return self._send(name, {}, 401)
        answer = {"error": {"code": -32001, "message": "no such task"}}
        if body.get("method") == "message/send" and "message" not in body["params"]:
            answer = {"error": {"code": -32602, "message": "no message"}}
        elif body.get("method") == "message/send":
            text = body["params"]["message"]["parts"][0]["text"]
            message = {
                "kind": "message",
                "role": "agent",
                "parts": [{"kind": "text", "text": f"echo: {text}"}],
            }
            answer = self.server.answers.get(name, {"result": message})
        return self._send(name, {"jsonrpc": "2.0", "id": body.get("id"), **answer})

    def _send(self, name, document, status=200):
        data = json.dumps(document).encode()
        self.send_response(503 if name in self.server.dead else status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
