"""A real OAuth server on loopback, from Authlib, with the client credentials grant.

with OAuthServer() as issuer:
    issuer.clients["snow"] = Client("a-secret", "client_secret_basic", scopes=("run",))
    agents.admits["advisor"] = issuer.admits
"""

from dataclasses import dataclass
from secrets import compare_digest
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, make_server

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, InvalidRequestError, InvalidScopeError, grants
from flask import Flask, request


@dataclass
class Client(ClientMixin):
    secret: str
    method: str = "client_secret_post"
    """Or client_secret_basic. The other is refused."""
    scopes: tuple[str, ...] = ()
    audience: str = ""
    """If set, a request must name it, as with Auth0."""

    def check_client_secret(self, client_secret):
        return compare_digest(client_secret.encode(), self.secret.encode())

    def check_endpoint_auth_method(self, method, endpoint):
        return method == self.method

    def check_grant_type(self, grant_type):
        return grant_type == "client_credentials"

    def get_allowed_scope(self, scope):
        return scope or ""


class _Grant(grants.ClientCredentialsGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ("client_secret_basic", "client_secret_post")

    def validate_token_request(self):
        super().validate_token_request()
        client = self.request.client
        if not set(request.form.get("scope", "").split()) <= set(client.scopes):
            raise InvalidScopeError
        if client.audience and request.form.get("audience") != client.audience:
            raise InvalidRequestError("The audience is missing or unknown.")


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class OAuthServer:
    def __init__(self):
        self.clients = {}  # by client id
        self.tokens = []
        self.forms = []  # the body of each token request
        app = Flask(__name__)
        issuer = AuthorizationServer(
            app, self.clients.get, lambda token, _: self.tokens.append(token["access_token"])
        )
        issuer.register_grant(_Grant)

        @app.post("/token")
        def token():
            self.forms.append(request.form.to_dict())
            return issuer.create_token_response()

        self._server = make_server("127.0.0.1", 0, app, handler_class=_Quiet)
        self.token_url = f"http://127.0.0.1:{self._server.server_port}/token"

    def admits(self, headers):
        return headers.get("Authorization") in [f"Bearer {token}" for token in self.tokens]

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
