import re

import pytest

from a2a_iac.kinds import tables
from a2a_iac.kit.values import CODES
from a2a_iac.sandbox import Behaviour
from a2a_iac.servicenow.dictionary import Dictionary
from docs.generate.example import example_plan
from docs.generate.pages import ROOT, pages

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_references_and_the_example_plan_are_current():
    for path, text in pages(example_plan(ROOT / "manifests")).items():
        assert path.read_text() == text, f"{path.name} is out of date: run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_finding_code_has_its_cure():
    source = "".join(path.read_text() for path in ROOT.glob("a2a_iac/**/*.py"))
    raised = re.findall(r'\b(?:error|warning|refuse)\(\s*"([a-z-]+)",', source)
    page = (ROOT / "docs/findings.md").read_text()
    assert {code for code in (*CODES, *raised) if f"`{code}`" not in page} == set()


def test_every_table_has_its_evidence():
    page = (ROOT / "docs/evidence.md").read_text()
    assert [table for table in tables(Dictionary()) if table not in page] == []


def test_each_sandbox_setting_in_the_manual_changes_a_switch():
    section = (ROOT / "docs/sandbox.md").read_text().partition("\n## Switches")[2].partition("\n## ")[0]
    settings = re.findall(r"`([a-z_]+=\w+)`", section)
    assert settings
    for setting in settings:
        assert Behaviour.parse([setting]) != Behaviour(), setting
