import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import Environment

from a2a_iac.manifest.nodes import text
from a2a_iac.manifest.variables import Scope

VARS = """
vars:
  url: "{{ base }}/a2a"
  base: https://a.io
  zeros: 012
  version: 1.10
  country: No
  flag: false
  port: 8080
  quoted: "12"
  roles: [itil, hr]
  hosts: {items: a, eu-west: b, 1: c}
  nothing:
  loop: "{{ loop }}"
  sneaky: "a\\nactive: false"
  shouted: TRUE
  partly: {good: a, bad: "{{ nowhere }}"}
"""


def described(folder, template):
    return f"agents:\n  x: {{{folder.AGENT}, description: {json.dumps(template)}}}"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ url }}/x", "https://a.io/a2a/x"),
        ("{{env}} {{ sandbox_url }}", "dev http://sandbox.localhost"),
        ("{{ zeros }}", "012"),
        ("{{ version }}", "1.10"),
        ("{{ country }}", "No"),
        ("{{ [zeros, version, country] | join(' ') }}", "012 1.10 No"),
        ("{{ country if true }}", "No"),
        ("{{ port + 1 }}", "8081"),
        ("{{ quoted + '3' }}", "123"),
        ("{{ not flag }}", "true"),
        ("{% if flag or country %}a{% else %}{{ flag }}{% endif %}\n", "false\n"),
        ("{{ hosts.items }}{{ hosts['eu-west'] }}{{ hosts[1] }}{{ hosts.items | upper }}", "abcA"),
        ("{{ missing | default('d') }}", "d"),
        ("{{ 'a' if missing is defined }}", None),
        ("{{ nothing }}", None),
        ("a{{ nothing }}b", "ab"),
        ("a {{- env -}} b", "adevb"),
        ("{{ '}}' }}{# gone #}", "}}"),
        ("{% raw %}{{ x }}{% endraw %}", "{{ x }}"),
        ("{{ '%s-%03d' | format(env, 7) }} {{ base.split('/')[-1].replace('.', '-') }}", "dev-007 a-io"),
        ("{{ '-' * 3 }}{{ 2 ** 3 }}{{ port is even }}", "---8true"),
        ("{{ shouted }}/{{ shouted is true }}", "TRUE/true"),
        ("{{ partly.good }}{{ partly['good'] | upper }}", "aA"),
        (
            "{{ roles[0] }} {{ roles[1:] | first }} {{ env[:2] }} {{ hosts.get('x', port) }}",
            "itil hr de 8080",
        ),
        ("{{ self | default('d') }}{{ v0 | default(env) }}{{ result | default('') }}", "ddev"),
        ("{# only a comment #}a", "a"),
        ("a\r\n{{ env }}\r", "a\r\ndev\r"),
        ("{{ sneaky }}", "a\nactive: false"),
    ],
)
def test_rendering(folder, template, expected):
    assert folder.load(described(folder, template), VARS).stack.agents["x"].description == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ bse }}", 'variable "bse" is not defined. Did you mean "base"?'),
        ("{{ bse | lower }}", 'variable "bse" is not defined. Did you mean "base"?'),
        ("{{ [zzz] }}", "--var zzz=VALUE"),
        ("{{ hosts.nope }}", "has no attribute 'nope'"),
        ("{{ loop }}", 'm/environments/dev.yaml:13:9: agent.x: variable "loop" is defined by itself'),
        ("a{{ partly.bad }}", 'm/environments/dev.yaml:16:26: agent.x: variable "nowhere" is not defined'),
        ("{{ partly | length }}", 'variable "nowhere" is not defined'),
        ("{{ hosts.place }}", "has no attribute 'place'"),
        ("{{ env | operand }}", 'no filter "operand"'),
        ("{{ env ? }}", "invalid template"),
        ("a {{ roles }}", "cannot be part of a text"),
        ("{{ env", "invalid template"),
        ("{{ env | lowr }}", 'Did you mean "lower"?'),
        ("{{ env.upper }}", "Add ()"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{% for r in roles %}{% endfor %}", "no statements but"),
        ("{% include 'x' %}", "no statements but"),
        ("{% set x = 1 %}", "no statements but"),
        ("{{ env.__class__ }}", "unsafe"),
        ("{{ '{0}'.format(env) }}", "cannot be called here"),
        ("{{ range(9) }}", '"range" is not defined'),
    ],
)
def test_mistakes(folder, template, expected):
    assert expected in folder.error(described(folder, template), VARS)


def test_a_whole_expression_keeps_its_type(folder):
    stack = folder.load(
        """
        agents:
          x:
            provider: "{{ {'card_url': url} }}"
            alias: {}
            acl: {roles: "{{ roles + ['more'] }}"}
            active: "{{ env == 'prod' }}"
        acls: {y: {roles: "{{ roles }}"}}
        """,
        VARS,
    ).stack
    assert (stack.acls["x"].roles, stack.acls["y"].roles) == (["itil", "hr", "more"], ["itil", "hr"])
    assert (stack.agents["x"].active, stack.providers["x"].card_url) == (False, "https://a.io/a2a")


def test_the_command_line_wins_and_is_not_rendered(folder):
    manifest = described(folder, "{{ url }} {{ port + 1 }} {{ 'on' if flag else 'off' }}")
    project = folder.load(manifest, VARS, base="{{ env }}", port="1", flag="True")
    assert project.stack.agents["x"].description == "{{ env }}/a2a 2 on"


def test_manifests_with_no_template_do_not_load_jinja(folder, sample):
    folder.load(sample.replace("{{ env }}", "dev"))
    script = (
        "import sys, pathlib, a2a_iac.manifest.load as m; m.load_project(pathlib.Path('m'), None);"
        "sys.exit('jinja2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def render(scope, source):
    return scope.render(text(source, "a.yaml:1:1", templated=True)).value


PIECES = ["a", " ", "\n", "}}", "'", "{{ x }}", "{{- x -}}", "{{ '}}' ~ x }}", "{{ {'a': {'b': x}}.a.b }}"]
PIECES += ["{# {{ #}", "{#- c -#}", "{% raw %} {{ {% endraw -%}", "{% if x %} b{% endif %}"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_scalar_rendered_in_parts_is_what_jinja_makes_of_the_whole(source):
    expected = Environment(keep_trailing_newline=True).from_string(source).render(x="X")
    assert render(Scope("dev", {}, {"x": "X"}), source) == expected


def test_expressions_that_differ_only_in_their_variable_or_surroundings_are_compiled_once(monkeypatch):
    compiled, original = [], Environment.compile
    monkeypatch.setattr(Environment, "compile", lambda *args: compiled.append(args) or original(*args))
    scope = Scope("dev", {}, {f"host{n}": f"h{n}" for n in range(50)})
    for n in range(50):
        assert render(scope, f"{{{{ env }}}}/{n}/{{{{ host{n} }}}}") == f"dev/{n}/h{n}"
    assert len(compiled) == 1
