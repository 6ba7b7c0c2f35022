"""Past a limit comes a refusal. Each case runs in a process of its own, with little memory and time."""

import pytest

from a2a_iac.manifest import limits
from tests.support.capped import capped

pytest.importorskip("resource")


def chain(line, count):
    return "\n".join(line.replace("THIS", f"v{n + 1}").replace("LAST", f"v{n}") for n in range(count))


FILES = {
    "size": ("#" * (limits.FILE_BYTES + 1), "larger than"),
    "flow nesting": ("x-a: " + "[" * 1_000_000, "levels deep"),
    "block nesting": ("x-a:\n" + "- " * 1_000_000, "levels deep"),
    "nesting by anchors": ("x-v0: &v0 a\n" + chain("x-THIS: &THIS [*LAST]", 2000), "levels deep"),
    "billion laughs": (
        "x-v0: &v0 a\n" + chain("x-THIS: &THIS [" + "*LAST, " * 9 + "]", 12),
        "expand to more",
    ),
    "merge laughs": (
        "x-v0: &v0 {a: b}\n" + chain("x-THIS: &THIS {<<: {a: *LAST, b: *LAST}, c: *LAST}", 30),
        "expand",
    ),
    "long text repeated": (f"x-a: &a {'a' * 1_000_000}\nx-b: [{'*a, ' * 10_000}]", "expand to more"),
    "many values": ("x-a: [" + "a," * 1_500_000 + "]", "expand to more"),
}


@pytest.mark.parametrize("case", FILES)
def test_files(folder, case):
    content, expected = FILES[case]
    folder.write("a.yaml", content)
    assert expected in capped()


WORK = "too much template work"
TEMPLATES = {
    "repeat": ("'a' * 10**10", WORK),
    "repeat a list": ("10**9 * [1]", WORK),
    "power": ("9 ** (9 ** 9)", WORK),
    "center": ("'a' | center(width=10**10)", WORK),
    "indent": ("big | indent(10**9, true)", WORK),
    "format": ("'%9999999999s' | format('a')", WORK),
    "percent": ("'%(a).9999999999f' % {'a': 1}", WORK),
    "star width": ("'%*s' % (10**10, 'a')", WORK),
    "test": ("'%9999999999s' is even", WORK),
    "replace": ("big | replace('', big)", WORK),
    "join": ("big | join(big)", WORK),
    "method": ("big.replace('a', big)", WORK),
    "zfill": ("'1'.zfill(10**10)", WORK),
    "other method": ("'a'.ljust(10**10)", "cannot be called"),
    "concatenate": ("~".join(["big"] * 300), WORK),
    "output": ("big ~ big", "adds more than"),
    "printed": ("1 }}{% if true %}" + "{{ big }}" * 300 + "{% endif %}{{ 1", WORK),
    "long chain": ("big" + ".a" * 300, "nested too deeply"),
    "brackets": ("(" * 5000 + "1" + ")" * 5000, "nested too deeply"),
    "source": ("1+" * 20_000 + "1", "longer than"),
}


@pytest.mark.parametrize("case", TEMPLATES)
def test_templates(folder, case):
    expression, expected = TEMPLATES[case]
    folder.write("environments/dev.yaml", f"instance: sandbox\nvars: {{big: {'a' * 90_000}}}")
    folder.write("stack.yaml", f'stack: "{{{{ {expression} }}}}"')
    assert expected in capped()


@pytest.mark.parametrize(
    ("value", "count", "expected"),
    [
        ('"{{ LAST }}{{ LAST }}"', 35, "adds more than"),
        ('["{{ LAST }}", "{{ LAST }}", "{{ LAST }}", "{{ LAST }}"]', 18, "expand to more"),
        ('"{{ LAST | lower }}"', 2000, "nested more than"),
    ],
)
def test_variables(folder, value, count, expected):
    folder.write(
        "environments/dev.yaml", "instance: sandbox\nvars:\n  v0: a\n" + chain(f"  THIS: {value}", count)
    )
    folder.write("stack.yaml", f'stack: "{{{{ v{count} }}}}"')
    assert expected in capped()


def test_a_thousand_agents_in_one_file_are_fine(folder):
    agent = (
        "  THIS:\n"
        "    provider: {card_url: \"https://{{ env | lower ~ '-THIS' }}.acme.io/card\"}\n"
        "    alias: {auth: {type: api_key, key: {env: THIS}}}\n"
        "    acl: {roles: [itil]}\n"
        f"    description: {'word ' * 200}"
    )
    folder.write("a.yaml", "agents:\n" + chain(agent, 1000))
    assert capped() == "1000 agents"
