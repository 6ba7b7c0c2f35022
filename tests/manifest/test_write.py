from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from a2a_iac.kit.spec import Template
from a2a_iac.manifest.write import dump, plain

PIECES = [
    "{",
    "}",
    "{{",
    "}}",
    "{%",
    "%}",
    "{#",
    "#",
    "'",
    '"',
    "\\",
    " ",
    "\n",
    "\r",
    "\t",
    "\x85",
    "\u2028",
]
PIECES += [
    "null",
    "NULL",
    "~",
    "012",
    "No",
    ": ",
    "- ",
    ",",
    "é",
    "😀",
    "\ufeff",
    "<<",
    "---",
    "...",
    "?",
    "a",
]
TEXT = st.text(st.characters(codec="utf-8")) | st.lists(st.sampled_from(PIECES)).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck))
@given(TEXT)
@example("{% raw %}{{ x }}{% endraw %}\r\n")
@example("{{ x }} " * 20_000)
def test_any_text_survives(folder, text):
    agent = {
        "provider": {"card_url": "https://a.io"},
        "alias": {},
        "acl": {"roles": ["a"]},
        "messages": {"completed": text},
        "tests": [{"send": text}],
        "description": text,
    }
    loaded = folder.load(dump({"agents": {"012": agent}, "version": 1}).encode()).stack.agents["012"]
    assert (loaded.description, loaded.messages.completed, loaded.tests[0].send) == (text, text, text)


def test_a_stack_survives(folder, sample):
    stack = folder.load(sample).stack
    folder.write("stack.yaml", "")
    assert folder.load(dump(plain(stack))).stack == stack


def test_defaults_are_left_out(folder):
    stack = folder.load("aliases: {x: {url: 'https://a.io', auth: none, protect: no}}\nsettings: {}").stack
    assert plain(stack) == {"version": 1, "stack": "test", "aliases": {"x": {"url": "https://a.io"}}}


def test_layout():
    data = {
        "version": 1,
        "stack": "hr",
        "auth": {"type": "token", "token": {"env": "T"}},
        "acls": {"staff": {"roles": ["itil", "No"]}},
        "agents": {"a": {"name": "Congés", "description": "One\nTwo", "subflow": Template("{{ env }}")}},
    }
    assert dump(data) == (
        "version: 1\nstack: hr\n\n"
        "auth:\n  type: token\n  token: {env: T}\n\n"
        'acls:\n  staff:\n    roles: [itil, "No"]\n\n'
        "agents:\n  a:\n    name: Congés\n    description: |-\n      One\n      Two\n"
        '    subflow: "{{ env }}"\n'
    )
