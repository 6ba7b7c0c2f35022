import pytest

from a2a_iac.findings import Finding
from a2a_iac.kit.values import CODES

MANIFEST = """
aliases: {own: , shared: , discovery: }
providers: {p: {card_url: "https://a.io", alias: discovery}}
channels: {panel: {type: panel}}
agents:
  a:
    provider: p
    alias: shared
    acl: {roles: r}
    channels: panel
    ignore: [transport, input-mode, endpoint-origin, card-unreachable]
  b: {provider: {card_url: "https://b.io"}, alias: shared, acl: {roles: r}, ignore: input-mode}
  c: {provider: b, alias: own, acl: b, ignore: card-changed}
"""


@pytest.mark.parametrize(
    ("code", "level", "address", "expected"),
    [
        ("transport", "error", "agent.a", None),
        ("transport", "error", "agent.b", "error"),
        ("transport", "warning", "provider.p", None),
        ("transport", "warning", "alias.discovery", None),
        ("transport", "warning", "alias.shared", "warning"),
        ("input-mode", "warning", "alias.shared", None),
        ("transport", "warning", "channel.panel", "warning"),
        ("transport", "warning", "", "warning"),
        ("endpoint-origin", "error", "agent.a", "error"),
        ("card-unreachable", "error", "provider.p", "error"),
        ("card-unreachable", "warning", "provider.p", None),
        ("manifest", "error", "agent.a", "error"),
        ("card-changed", "warning", "agent.c", "error"),
    ],
)
def test_judge(folder, code, level, address, expected):
    project = folder.load(MANIFEST, "policy: {forbid: card-changed}")
    judged = project.judge()([Finding(code, level, address, "m.", "h.")] * 2)
    assert [(f.level, f.place) for f in judged] == (
        [(expected, project.places.get(address, ""))] if expected else []
    )
    assert project.judge()(judged) == judged


def test_codes():
    assert len(set(CODES)) == len(CODES)
