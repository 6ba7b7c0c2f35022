"""What a plan looks like, in each format."""

import json
import re
from html.parser import HTMLParser

import pytest

from tests.support.agents import skill
from tests.support.records import EXTERNAL

HOSTILE = (
    "<script>alert(1)</script> ``` @everyone [x](https://evil.io) \x1b[2J\n::error::x ##[error]y </details>"
)


def reports(site):
    return [(site.out / f"dev.plan.{suffix}").read_text() for suffix in ("md", "html")]


def test_a_plan_reads_in_the_manifests_words(site, sb, agents, monkeypatch):
    site.one()
    site.apply()
    monkeypatch.setenv("AGENT_KEY", "second")
    agents.cards["advisor"] = {"skills": [skill("ask"), skill("search"), skill("reset")]}
    callbacks = {"results": {"url": f"{agents.url}/hook/", "verify": "probe"}}
    site.declare(
        callbacks=callbacks, agents={"advisor": site.agent("advisor", mode="async", callback="results")}
    )
    assert site.run("plan").out.splitlines()[:-1] == [
        "  ~ alias.advisor",
        "      key: (rotated)",
        f"  + callback.results            {agents.url}/hook/, no auth",
        "      verified: true",
        f"      records created: {EXTERNAL}callback_registry, sys_alias, http_connection",
        "  ~ agent.advisor",
        "      mode: sync -> async",
        '      card: skill "reset" added',
        "      card:   name: Reset",
        "      card:   description: Can reset.",
        '      card:   tags: ["reset", "it"]',
        f"      records created: {EXTERNAL}skill",
        "",
        f"Plan for dev (127.0.0.1:{sb.port}): 1 to create, 2 to update, 0 to delete. Stack: team.",
    ]
    assert 'synchronous: "true" -> "false"' in site.run("plan", "--verbose").out
    for document in (site.plan().json, json.loads((site.out / "dev.plan.json").read_text())):
        assert (document["stack"], document["summary"]) == ("team", {"create": 1, "update": 2, "delete": 0})
        assert document["findings"][0].keys() >= {"code", "level", "address", "message", "hint"}


def test_deletions_and_wider_access_come_before_the_folded_details(site):
    site.declare(agents={name: site.agent(name) for name in ("advisor", "old")})
    site.apply()
    site.one(acl={"access": "public"})
    site.plan()
    markdown, page = reports(site)
    parts = (
        "3 to delete",
        "**Deletes 3.**",
        "run history",
        "**Widens access**",
        "roles: itil -> public",
        "```mermaid",
        "<details>",
    )
    assert [markdown.index(part) for part in parts] == sorted(markdown.index(part) for part in parts)
    assert all(text in page for text in ("Widens access", "agent.old", f"{site.agents.url}/advisor/"))


def test_hostile_card_text_stays_text(site, agents):
    site.one(name="advisor")
    site.apply()
    agents.cards["advisor"] = {
        "description": HOSTILE,
        "skills": [skill(HOSTILE[:70])],
        "url": f'{agents.url}/"]-->x[<b>`',
    }
    agents.cards["new"] = {"name": HOSTILE[:90], "version": "<img src=x>"}
    site.declare(
        agents={"advisor": site.agent("advisor", name="advisor"), "new": site.agent("new", alias={})}
    )
    text = site.run("plan", "-v").text
    assert "alert(1)" in text
    assert not re.search(r"\x1b|^::|##\[", text, re.MULTILINE)
    markdown, page = reports(site)
    outside_code = re.sub(r"`[^`\n]*`", "", re.sub(r"(?ms)^```\w+\n.*?^```$", "", markdown))
    assert not re.search("script|@everyone|evil|`", outside_code)
    assert not re.search(r'<b>|"\]-->', re.search(r"(?s)```mermaid(.*?)```", markdown)[1])
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update((tag, *dict(attributes)))
    parser.feed(page)
    assert not tags & {"script", "img", "src", "href", "link"}


@pytest.mark.sweep
def test_the_comment_of_a_huge_plan_fits_and_keeps_its_summary(site, agents):
    names = [f"{'long-name-' * 5}{n}" for n in range(220)]
    agents.cards |= {name: {"description": "An agent"} for name in names}
    site.declare(agents={name: site.agent(name, acl={"access": "public"}) for name in names})
    site.plan()
    markdown, _ = reports(site)
    assert len(markdown.encode()) < 65_535
    assert "660 to create" in markdown.splitlines()[0]
    assert markdown.rstrip().endswith("</details>")


def test_under_github_actions_findings_are_annotations_and_the_plan_is_the_summary(site, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(site.directory / "summary.md"))
    site.one(acl={"access": "public"})
    line = (site.root / "main.yaml").read_text().splitlines().index("      access: public") + 1
    assert f"::warning file=manifests/main.yaml,line={line}," in site.run("plan").out
    assert (site.directory / "summary.md").read_text() == reports(site)[0]
    assert site.plan().codes() == {"acl-public"}


@pytest.mark.parametrize(
    "arguments",
    [
        "plan --bogus",
        "nothing",
        "plan --var x",
        "plan -e nowhere",
        "plan -f missing",
        "apply missing.json",
        "card missing.json",
        "promote dev dev",
        "plan --out-dir manifests/main.yaml",
    ],
)
def test_bad_usage_exits_1_with_a_message(site, arguments):
    assert re.search("(?i)error", site.run(*arguments.split(), code=1).err)


def test_several_environments_are_never_guessed_among(site, prod):
    site.environment("prod", prod)
    assert "-e NAME" in site.plan(code=1).err
    assert "dev, prod" in site.run("validate").out


def test_a_finding_that_many_entries_share_is_told_once(site):
    site.declare(acls={key: {"access": "public"} for key in ("a", "b", "c")})
    result = site.plan()
    assert [f["address"] for f in result.json["findings"]] == ["acl.a", "acl.b", "acl.c"]
    for text in (result.err, *((site.out / f"dev.plan.{end}").read_text() for end in ("md", "html"))):
        assert text.count("anyone can use") == text.count("3 entries: acl.a, acl.b, acl.c") == 1


def test_a_hold_is_told_once_in_each_report(site, sb):
    site.one()
    site.apply()
    site.run("disable", "advisor", "--reason", "a leak")
    site.plan()
    for report in ("dev.plan.md", "dev.plan.html"):
        page = (site.out / report).read_text()
        assert page.count("a leak") == 1
        assert "held" in page
