"""The Python interface has the guards of the command line, and gives what --json prints."""

import gc
import re
from dataclasses import replace
from pathlib import Path

import pytest

import a2a_iac
from tests.support.records import is_active, key_row, record_writes


@pytest.fixture
def stack(site):
    site.one()
    with a2a_iac.connect(site.root, env="dev", out_dir=site.out) as stack:
        yield stack


def refusal(call, *arguments, **options):
    with pytest.raises(a2a_iac.Refusal) as raised:
        call(*arguments, **options)
    return {finding.code for finding in raised.value.findings}


def test_each_method_gives_what_its_command_prints(site, sb, stack):
    plan = stack.plan()
    assert {"format": 1, **plan.as_json()} == site.plan().json
    outcome = stack.apply(plan)
    assert (outcome.exit_code, "agent.advisor" in outcome.done, is_active(sb)) == (0, True, True)
    for name in ("status", "verify", "validate", "doctor"):
        assert getattr(stack, name)().as_json().items() <= site.run(name, "--json").json.items()


def test_nothing_is_deleted_without_consent(site, sb, stack):
    stack.apply()
    site.declare()
    plan = stack.plan()
    assert refusal(stack.apply, plan) == refusal(stack.apply) == refusal(stack.destroy) == {"confirm"}
    disguised = replace(plan, changes=[replace(change, action="update") for change in plan.changes])
    assert refusal(stack.apply, disguised) == {"plan"}
    assert is_active(sb)
    stack.apply(plan, allow_delete=True)
    assert not sb.rows("sn_aia_agent", name="advisor")


def test_a_missing_secret_is_refused_before_any_write(sb, stack, monkeypatch):
    plan = stack.plan()
    monkeypatch.delenv("AGENT_KEY")
    assert refusal(stack.apply, plan) == {"secret"}
    assert not record_writes(sb)


def test_a_stack_that_stays_open_sees_new_secrets_and_a_new_policy(site, sb, stack, monkeypatch):
    stack.apply()
    monkeypatch.setenv("AGENT_KEY", "second")
    stack.apply()
    assert key_row(sb)["api_key"] == "second"
    site.one(acl={"access": "public"})
    plan = stack.plan()
    site.environment("dev", sb, policy={"forbid": ["acl-public"]})
    assert refusal(stack.apply, plan) == {"acl-public"}


def test_the_example_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    a2a_iac.init()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "create agent.demo" in capsys.readouterr().out


@pytest.mark.every_case
@pytest.mark.parametrize("answer", [False, None, "no", 1, True])
def test_only_true_is_a_dialogs_yes(site, sb, stack, answer):
    class Answering(a2a_iac.Dialog):
        def confirm(self, question, word, otherwise):
            return answer

    stack.apply()
    with a2a_iac.connect(site.root, out_dir=site.out, dialog=Answering()) as asked:
        if answer is True:
            asked.destroy()
        else:
            assert refusal(asked.destroy) == {"confirm"}
    assert bool(sb.rows("sn_aia_agent", name="advisor")) == (answer is not True)


def test_a_stack_can_be_used_again_and_leaves_the_collector_as_it_was(site, sb):
    site.one()
    stack, thresholds = a2a_iac.connect(site.root, out_dir=site.out), gc.get_threshold()
    with stack:
        stack.apply()
    with stack:
        assert stack.plan().changes == []
    assert gc.get_threshold() == thresholds
