import base64
import json
from collections.abc import Iterator

import httpx
import pytest

from a2a_iac.sandbox import Sandbox


class Rest:
    """A minimal client, so that these tests do not lean on the product's own."""

    def __init__(self, sandbox, keep_cookies=False):
        self.http = httpx.Client(base_url=sandbox.url, trust_env=False, verify=False)
        self.keep_cookies = keep_cookies
        self.headers = {"Authorization": "Bearer sandbox"}

    def send(self, method, path, headers=None, **options):
        if not self.keep_cookies:
            self.http.cookies.clear()
        return self.http.request(
            method, path, headers=self.headers if headers is None else headers, **options
        )

    def call(self, method, target, body=None, **params):
        params = {f"sysparm_{k}": v for k, v in {"exclude_reference_link": "true", **params}.items()}
        return self.send(method, f"/api/now/table/{target}", json=body, params=params)

    def list(self, table, query="", **params):
        return self.call("GET", table, query=query, **params).raise_for_status().json()["result"]

    def post(self, table, **body):
        return self.call("POST", table, body).raise_for_status().json()["result"]

    def patch(self, table, sys_id, **body):
        return self.call("PATCH", f"{table}/{sys_id}", body).raise_for_status().json()["result"]

    def batch(self, table, *bodies):
        items = [
            {
                "id": str(index),
                "method": "POST",
                "url": f"/api/now/table/{table}",
                "headers": [{"name": "Content-Type", "value": "application/json"}],
                "body": base64.b64encode(json.dumps(body).encode()).decode(),
            }
            for index, body in enumerate(bodies)
        ]
        return self.send("POST", "/api/now/v1/batch", json={"batch_request_id": 7, "rest_requests": items})

    def elevate(self, user="deployer"):
        """Returns the session's elevated roles, or the sign-in's status if that failed."""
        self.keep_cookies, self.headers = True, {}
        form = {"sysparm_type": "login", "user_name": user, "user_password": "sandbox"}
        status = self.send("POST", "/angular.do?sysparm_type=view_form.login", data=form).json()["status"]
        if status != "success":
            return status
        challenge = self.send("POST", "/angular.do?sysparm_type=get_user")
        assert challenge.status_code == 401
        self.headers = {"X-UserToken": challenge.headers["X-UserToken-Response"]}
        self.send("POST", "/api/now/ui/impersonate/role", json={"roles": "security_admin"})
        return self.send("GET", "/api/now/ui/impersonate/role").json()["result"]["activeRoles"]


@pytest.fixture
def sb() -> Iterator[Sandbox]:
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def rest(sb) -> Iterator[Rest]:
    client = Rest(sb)
    yield client
    client.http.close()
