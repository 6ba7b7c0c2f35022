"""A file can only tighten the policy and the change control that it inherits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2a_iac.findings import Refusal
from a2a_iac.hosts import is_listed, is_within
from a2a_iac.manifest.load import load_target

GATED = "change: {required: true, states: [Scheduled, Implement]}"


def extending(folder, base, own, **variables):
    folder.write("../common/middle.yaml", "extends: prod.yaml")
    folder.write("../common/prod.yaml", folder.HOSTED + base)
    folder.write("environments/dev.yaml", f"extends: ../../common/middle.yaml\n{own}")
    return load_target(folder.root, "dev", variables).environment


@pytest.mark.parametrize(
    ("base", "own", "hosts"),
    [
        ("[a.acme.io]", "[]", []),
        ("[a.acme.io]", "null", ["a.acme.io"]),
        ("[a.acme.io]", "['a.acme.io:8443']", ["a.acme.io:8443"]),
        ("['*.acme.io']", "['*.hr.acme.io', A.acme.io]", ["*.hr.acme.io", "a.acme.io"]),
        ("null", "[a.acme.io]", ["a.acme.io"]),
    ],
)
def test_hosts_narrow(folder, base, own, hosts):
    assert extending(folder, f"policy: {{hosts: {base}}}", f"policy: {{hosts: {own}}}").policy.hosts == hosts


@pytest.mark.parametrize(
    ("base", "own"),
    [
        ("[]", "a.io"),
        ("'*.a.io'", "a.io"),
        ("a.io", "'*.a.io'"),
        ("'a.io:443'", "a.io"),
        ("'*.a.io'", "ba.io"),
    ],
)
def test_hosts_never_widen(folder, base, own):
    with pytest.raises(Refusal, match="outside the hosts"):
        extending(folder, f"policy: {{hosts: {base}}}", f"policy: {{hosts: {own}}}")


NAMES, PORTS = ("a.io", "b.a.io", "c.b.a.io", "ba.io"), ("", ":443", ":8443")
PATTERNS = st.tuples(*map(st.sampled_from, (("", "*."), NAMES, PORTS))).map("".join)


@given(PATTERNS, PATTERNS)
def test_a_pattern_is_within_another_if_all_its_urls_are(pattern, other):
    urls = [f"https://{label}{name}{port}" for label in ("", "x.") for name in NAMES for port in PORTS]
    covered = all(is_listed(url, [other]) for url in urls if is_listed(url, [pattern]))
    assert is_within(pattern, other) == covered


def test_no_variable_of_a_later_file_reaches_what_a_base_has_set(folder):
    base = "vars: {domain: acme.io}\npolicy: {hosts: ['*.{{ domain }}', '{{ left_open }}']}"
    own = "vars: {domain: other.io, left_open: hr.io}"
    assert extending(folder, base, own).policy.hosts == ["*.acme.io", "hr.io"]
    assert extending(folder, base, own, domain="third.io").policy.hosts == ["*.acme.io", "hr.io"]


@pytest.mark.parametrize(
    ("base", "own", "key"),
    [
        (GATED, "change: {required: false}", "required"),
        (GATED, "change: {required: null}", "required"),
        (GATED, "change: {required: false}\ninstance: https://acme.service-now.com", "required"),
        (GATED, "change: {required: false}\ndata: other.db", "required"),
        (GATED, "change: {states: [New]}", "states"),
        (GATED, "change: {environment: mine}", "environment"),
        ("vars: {gated: true}\nchange: {required: '{{ gated }}'}", "vars: {gated: false}", "required"),
    ],
)
def test_an_instance_s_change_control_cannot_be_loosened(folder, base, own, key):
    with pytest.raises(Refusal, match=rf"`change.{key}` loosens .* common/prod.yaml:\d"):
        extending(folder, base, own)


def test_change_control_can_be_tightened_or_left_behind_with_its_instance(folder):
    assert extending(folder, GATED, "change: {states: Implement, template: Agents}").change.states == ["-1"]
    assert not extending(folder, GATED, "instance: acmetest\nchange: {required: false}").change.required


def test_a_mistake_in_a_default_names_every_entry_that_has_it(folder):
    agent = folder.AGENT.replace("{roles: itil}", "staf")
    told = folder.error(f"defaults: {{agents: {{{agent}}}}}\nagents: {{a: {{}}, b: {{}}}}")
    assert told.startswith("m/a.yaml:1:")
    assert told.endswith("For 2 entries: agent.a, agent.b.")


def test_an_error_gives_the_line_of_each_variable_in_its_value(folder):
    folder.write("../common/prod.yaml", "instance: sandbox\nvars: {gateway: 'ftp://gw'}")
    folder.write("environments/dev.yaml", "extends: ../../common/prod.yaml")
    told = folder.error("vars: {card: '{{ gateway }}/{{ env }}'}\nproviders: {a: {card_url: '{{ card }}'}}")
    assert told.startswith("m/a.yaml:2:27: provider.a: `card_url` is not a URL")
    assert told.endswith("`card` is set at m/a.yaml:1:14. `gateway` is set at common/prod.yaml:2:17.")
