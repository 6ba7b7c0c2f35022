"""A token in a URL's query shows in no report."""


def declare(site, token):
    agents = site.agents
    agents.cards["advisor"] = {"url": f"{agents.url}/advisor/?api-version=1&code={token}"}
    site.declare(
        callbacks={"hook": {"url": f"{agents.url}/hook/?sig=hush-hook", "verify": "probe"}},
        agents={
            "advisor": site.agent(
                "advisor",
                provider={"card_url": f"{agents.card_url('advisor')}?sig={token}"},
                tests=[{"send": "hi", "expect": "no"}],
            )
        },
    )


def test_it_is_masked_everywhere_but_in_the_saved_plan(site, sb, prod, monkeypatch, caplog):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(site.directory / "summary.md"))
    site.environment("prod", prod)
    texts = []
    for token, flag in (("hush-one", "--json"), ("hush-two", "-v")):
        declare(site, token)
        for command in ("validate --show", "plan", "apply plan_output/dev.plan.json", "status"):
            texts.append(site.run(*command.split(), "-e", "dev", flag).text)
        texts.append(site.run("verify", "--junit", "out.xml", "-e", "dev", flag, code=1).text)
        texts.append(site.run("diff", "dev", "prod", flag).text)
    files = [path for path in site.directory.rglob("*.*") if path.suffix != ".yaml"]
    texts += [path.read_text() for path in files if path.name != "dev.plan.json"]
    assert [line for line in "\n".join([*texts, caplog.text]).splitlines() if "hush" in line] == []
    assert "?sig=*** (the masked value changes)" in (site.out / "dev.plan.md").read_text()
    assert sb.rows("http_connection", connection_url=site.agents.card("advisor")["url"])
