"""One credential behind many aliases: stored once, and never paired with the wrong endpoint."""

from contextlib import contextmanager

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.records import connection_row, contents, key_row, only, record_writes
from tests.support.site import SECRETS, Site, key_auth

OLD, NEW = SECRETS["AGENT_KEY"], "canary-rotated-99e1"


def declare(site, urls, credential=None, **aliases):
    """`urls`: by alias, the name of the agent that it leads to."""
    shared = {key: {"url": f"{site.agents.url}/{name}/", "auth": "gateway"} for key, name in urls.items()}
    site.declare(credentials={"gateway": credential or key_auth()}, aliases=shared | aliases)


def pairs(sb):
    """The agent and the secret of each active connection."""
    secrets = {row["sys_id"]: row["api_key"] for row in sb.rows("api_key_credentials")}
    for row in sb.rows("oauth_2_0_credentials"):
        for profile in sb.rows("oauth_entity_profile", sys_id=row["oauth_entity_profile"]):
            secrets[row["sys_id"]] = only(sb.rows("oauth_entity", sys_id=profile["oauth_entity"]))[
                "client_secret"
            ]
    active = sb.rows("http_connection", active="true")
    return {(row["connection_url"].split("/")[3], secrets.get(row["credential"])) for row in active}


@contextmanager
def only_old_or_new(sb, after):
    """Yields the instance as it is after each write."""
    allowed, seen, moments = pairs(sb) | after, set(), []

    def check(_):
        seen.update(pairs(sb))
        moments.append(sb.dump())

    sb.after_write = check
    yield moments
    sb.after_write = None
    # A new connection may be there before its new credential has a secret.
    assert {(agent, secret) for agent, secret in seen if secret} <= allowed
    assert pairs(sb) == after


def test_it_is_stored_tried_and_rotated_once_for_all_its_agents(site, sb, agents, monkeypatch):
    names = ("one", "two", "three")
    entries = {name: site.agent(name, alias={"auth": "gateway"}, tests=[{"send": "hi"}]) for name in names}
    site.declare(credentials={"gateway": key_auth()}, agents=entries)
    site.apply()
    assert {key_row(sb, name)["sys_id"] for name in names} == {only(sb.rows("api_key_credentials"))["sys_id"]}

    monkeypatch.setenv("AGENT_KEY", NEW)
    assert site.plan().changes == {"credential.gateway": "update"}
    agents.admits["two"] = lambda headers: headers["X-Key"] == OLD
    written = len(sb.writes)
    assert "auth-mismatch" in site.apply("--json", code=1).codes("error")
    agents.admits["two"] = lambda headers: headers["X-Key"] == NEW
    site.apply()
    assert [write.table for write in record_writes(sb, written)] == ["api_key_credentials"]
    assert site.run("verify", "--json").json["summary"]["passed"] == 3


def test_a_new_user_needs_neither_the_secret_nor_a_write_to_it(site, sb, monkeypatch):
    declare(site, {"a": "a"})
    site.apply()
    monkeypatch.delenv("AGENT_KEY")
    declare(site, {"a": "a", "b": "b"})
    assert site.apply("--json").changes == {"alias.b": "create"}
    assert pairs(sb) == {("a", OLD), ("b", OLD)}
    assert site.converged()


def change(site, case, monkeypatch):
    """Deploy, then rotate the secret and declare something else as well. Gives the pairs that are wanted."""
    oauth = case == "oauth"
    declare(site, {"a": "a", "b": "b"}, site.oauth(client_secret={"env": "AGENT_KEY"}) if oauth else None)
    site.apply()
    monkeypatch.setenv("AGENT_KEY", NEW)
    if case == "removed":
        declare(site, {"b": "b"})
        return {("b", NEW)}
    if case == "leaves":
        declare(site, {"b": "b"}, a={"url": f"{site.agents.url}/a/", "auth": key_auth("HOOK_KEY")})
        return {("a", SECRETS["HOOK_KEY"]), ("b", NEW)}
    credential = {
        "moved": key_auth(),
        "header": key_auth(header="X-Other"),
        "retyped": site.oauth(client_secret={"env": "AGENT_KEY"}),
        "oauth": site.oauth(client_secret={"env": "AGENT_KEY"}, client_id="other", scopes=["more"]),
    }
    declare(site, {"a": "moved", "b": "b"}, credential[case])
    return {("moved", NEW), ("b", NEW)}


CASES = ["moved", "header", "removed", "leaves", "retyped", "oauth"]


@pytest.mark.parametrize("case", CASES)
def test_no_old_endpoint_meets_the_new_secret_and_the_plan_names_each_write(site, sb, case, monkeypatch):
    wanted = change(site, case, monkeypatch)
    planned, written = site.plan().changes, len(sb.writes)
    untouched = only(sb.rows("http_connection", name="b"))["sys_id"]
    with only_old_or_new(sb, wanted):
        site.apply("--allow-delete")
    touched = any(untouched in str(write) for write in record_writes(sb, written))
    assert touched == ("alias.b" in planned) == (case in ("header", "retyped", "oauth"))
    assert site.converged()


@pytest.mark.parametrize("case", CASES)
def test_killed_after_each_write(site, sb, case, monkeypatch):
    wanted = change(site, case, monkeypatch)
    with only_old_or_new(sb, wanted) as moments:
        site.apply("--allow-delete")
    clean = contents(sb)
    for number, moment in enumerate(moments):
        sb.restore(moment)
        sb.advance(200)
        with only_old_or_new(sb, wanted):
            site.apply("--allow-delete")
        assert contents(sb) == clean, number
        assert site.converged(), number


@pytest.mark.parametrize("chosen", ["credential.gateway", "alias.b"])
@pytest.mark.parametrize("case", ["moved", "removed"])
def test_only_cannot_leave_a_changing_user_behind(site, sb, case, chosen, monkeypatch):
    change(site, case, monkeypatch)
    assert "Add --only alias.a" in site.apply("--only", chosen, "--allow-delete", code=1).err
    assert pairs(sb) == {("a", OLD), ("b", OLD)}


def test_only_takes_along_the_users_that_have_to_close(site, sb, monkeypatch):
    wanted = change(site, "header", monkeypatch)
    with only_old_or_new(sb, wanted):
        site.apply("--only", "alias.a")
    assert site.converged()


@pytest.mark.parametrize("secret_at_hand", [True, False])
def test_after_a_clone_the_sources_secret_never_reaches_our_endpoints(
    site, sb, prod, secret_at_hand, monkeypatch
):
    (site.root / "environments/dev.yaml").unlink()
    site.environment("prod", prod)
    declare(site, {"a": "prod-a", "b": "prod-b"})
    site.apply()
    sb.restore(prod.dump())
    (site.root / "environments/prod.yaml").unlink()
    site.environment("dev", sb)
    declare(site, {"a": "a", "b": "b"})
    monkeypatch.setenv("AGENT_KEY", NEW if secret_at_hand else "")
    with only_old_or_new(sb, {("a", NEW), ("b", NEW)} if secret_at_hand else pairs(sb)):
        site.apply(code=0 if secret_at_hand else 1)


STACKS = st.tuples(
    st.dictionaries(
        st.sampled_from("abc"), st.tuples(st.sampled_from("xy"), st.sampled_from(["p", "q", "own"]))
    ),
    st.fixed_dictionaries(
        {key: st.tuples(st.sampled_from(["X-A", "X-B", "oauth"]), st.booleans()) for key in "pq"}
    ),
)


@pytest.mark.parametrize("examples", [3, 40])
def test_any_change_of_users_and_credentials_keeps_the_pairs(site, sb, monkeypatch, examples):
    empty = sb.dump()

    @settings(max_examples=examples, phases=[Phase.generate])
    @given(st.lists(STACKS, min_size=2, max_size=3))
    def check(stacks):
        sb.restore(empty)
        for users, shared in stacks:
            auths, secrets = {}, {"own": OLD}
            for key, (form, rotated) in shared.items():
                monkeypatch.setenv(key, secrets.setdefault(key, f"canary-{key}-{rotated}"))
                auths[key] = (
                    site.oauth(client_secret={"env": key}) if form == "oauth" else key_auth(key, header=form)
                )
            aliases = {
                key: {
                    "url": f"{site.agents.url}/{key}{place}/",
                    "auth": auth if auth in auths else key_auth(),
                }
                for key, (place, auth) in users.items()
            }
            site.declare(credentials=auths, aliases=aliases)
            with only_old_or_new(sb, {(key + place, secrets[auth]) for key, (place, auth) in users.items()}):
                site.apply("--allow-delete")
            assert site.converged()

    check()


def test_an_inline_credential_becomes_a_shared_one_with_no_gap(site, sb):
    site.one()
    site.apply()
    site.declare(
        credentials={"gateway": key_auth()},
        agents={"advisor": site.agent("advisor", alias={"auth": "gateway"})},
    )
    gaps = []
    sb.after_write = lambda _: gaps.append(pairs(sb) != {("advisor", OLD)})
    site.apply("--allow-delete")
    assert not any(gaps)
    assert only(sb.rows("api_key_credentials"))["name"] == "gateway"


def test_an_existing_one_is_used_named_in_the_plan_and_never_written(site, sb, agents):
    theirs = sb.insert("basic_auth_credentials", name="Platform Key", user_name="x", password="held")
    agents.admits["advisor"] = lambda headers: False
    agent = site.agent("advisor", alias={"auth": "theirs"}, tests=[{"send": "hi"}])
    site.declare(
        credentials={"theirs": {"name": "Platform Key", "existing": True}}, agents={"advisor": agent}
    )
    assert "credential: Platform Key" in site.apply().out
    assert connection_row(sb)["credential"] == theirs["sys_id"]
    assert site.run("verify", "--json", code=1).json["summary"] == {"passed": 0, "failed": 0, "skipped": 1}
    site.run("export", "out")
    assert site.converged("-f", "out")
    site.run("destroy", "--yes")
    assert sb.rows("basic_auth_credentials") == [theirs]


@pytest.mark.parametrize(
    ("credential", "said"),
    [
        ({"name": "x"}, "needs a `type`"),
        ({"type": "api_key"}, "`key` is missing"),
        ({"type": "api_key", "key": "canary-literal"}, "is a secret"),
        (key_auth(client_id="x"), "`client_id` is not a key of api_key"),
        (key_auth(existing=True), "is not for an existing credential"),
    ],
)
def test_mistakes(site, credential, said):
    declare(site, {"a": "a"}, credential)
    refused = site.run("validate", code=1).err
    assert said in refused
    assert "canary" not in refused


def test_none_is_no_key(site):
    site.declare(aliases={"a": {"auth": "none"}})
    site.run("validate")
    site.declare(credentials={"none": key_auth()})
    assert "means no credential" in site.run("validate", code=1).err


def test_a_mistyped_key_does_not_replace_one_that_only_other_stacks_use(site, sb, tmp_path, monkeypatch):
    site.declare(credentials={"gateway": key_auth(name="Gateway")})
    site.apply()
    team = Site(tmp_path / "hr", site.agents, stack="hr")
    team.environment("dev", sb)
    team.declare(
        credentials={"gateway": {"name": "Gateway", "existing": True}},
        agents={name: team.agent(name, alias={"auth": "gateway"}) for name in ("leave", "payroll")},
    )
    team.apply()
    site.agents.admits = dict.fromkeys(["leave", "payroll"], lambda headers: headers["X-Key"] in (OLD, NEW))

    monkeypatch.setenv("AGENT_KEY", "mistyped")
    assert site.apply("--json", code=1).codes("error") == {"auth-mismatch"}
    assert pairs(sb) == {("leave", OLD), ("payroll", OLD)}

    monkeypatch.setenv("AGENT_KEY", NEW)
    assert site.apply("--json").codes() == set()
    assert pairs(sb) == {("leave", NEW), ("payroll", NEW)}
    assert team.converged()
