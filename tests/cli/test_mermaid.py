import re


def test_labels_hold_nothing_that_mermaid_would_read_as_markdown(site, agents):
    site.one(acl={"roles": ["snc_internal"]})
    site.plan()
    graph = re.search(r"(?s)```mermaid(.*?)```", (site.out / "dev.plan.md").read_text())[1]
    labels = re.findall(r'"(.*)"', graph)
    assert not re.search("[:._]", "".join(labels))
    shown = re.sub(r"#(\d+);", lambda match: chr(int(match[1])), "\n".join(labels))
    assert "snc_internal" in shown
    assert agents.url in shown
