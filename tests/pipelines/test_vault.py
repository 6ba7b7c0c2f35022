"""A vault hands secrets over as variables or as files, and the pipeline needs no more than that."""

import pytest

from tests.support.records import key_row, record_writes
from tests.support.site import key_auth


@pytest.mark.parametrize("form", ["env", "file"])
def test_secrets_arrive_and_rotate(form, site, sb, tmp_path_factory, monkeypatch):
    def deliver(key):
        """Files go to a directory outside the repository, and end in a line break."""
        mount = tmp_path_factory.mktemp("vault")
        for name, value in {"SIGN_IN": "sandbox", "KEY": key}.items():
            if form == "env":
                monkeypatch.setenv(name, value)
            else:
                (mount / name).write_text(f"{value}\n")
        return ("--var", f"secrets={mount}") if form == "file" else ()

    def secret(name):
        return {"env": name} if form == "env" else {"file": "{{ secrets }}/" + name}

    auth = {"type": "oauth", "client_id": "a2a-iac", "client_secret": secret("SIGN_IN")}
    site.environment("dev", sb, auth=auth, vars={"secrets": "/vault/secrets"})
    site.one(alias={"auth": key_auth(key=secret("KEY"))})
    assert "valid" in site.run("validate").out

    for key in ("canary-first", "canary-second"):
        before, mount = len(sb.writes), deliver(key)
        results = [site.plan(*mount), site.run("apply", site.out / "dev.plan.json", *mount)]
        assert key_row(sb)["api_key"] == key
        texts = [result.text for result in results] + [file.read_text() for file in site.out.iterdir()]
        assert "canary" not in "".join(texts)
    assert {write.table for write in record_writes(sb, before)} == {"api_key_credentials"}
    assert site.converged(*deliver("canary-second"))
