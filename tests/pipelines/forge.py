"""A stand-in on loopback for the APIs of GitHub and GitLab: fixed answers, and one thread of comments."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

from tests.support.loopback import Loopback

TOKEN = "forge-token"
BOT = {"user": {"login": "github-actions[bot]"}, "author": {"id": 99}}
PERSON = {"user": {"login": "reviewer"}, "author": {"id": 5}}
# Where pull request 7's comments are listed and added, and where one is edited.
_THREADS = {
    "/repos/acme/agents/issues/7/comments": ("PATCH", "/repos/acme/agents/issues/comments"),
    "/projects/1/merge_requests/7/notes": ("PUT", "/projects/1/merge_requests/7/notes"),
}


class Forge(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.answers = {"/user": BOT["author"]}  # by path and query: JSON, or a file's bytes
        self.comments = []

    def comment(self, author, body):
        self.comments.append({"id": len(self.comments), "body": body, **author})
        return self.comments[-1]

    def answer(self, method, path, body):
        if method == "GET":
            return self.comments if path.partition("?")[0] in _THREADS else self.answers.get(path)
        if method == "POST" and path in _THREADS:
            return self.comment(BOT, body)
        parent, _, number = path.rpartition("/")
        if (method, parent) in _THREADS.values():
            self.comments[int(number)]["body"] = body
            return self.comments[int(number)]
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.send_error(401)
        answer = self.server.answer(self.command, self.path, form.get("body", [""])[0])
        if answer is None:
            return self.send_error(404)
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass
