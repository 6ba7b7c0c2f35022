"""examples/company, taken through the commands that docs/teams.md prints."""

import re
import shlex
import shutil

import pytest

from docs.generate.pages import ROOT
from tests.support.site import command

PLATFORM, TEAM, SECURITY = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/teams.md").read_text(), re.DOTALL)


class Shell:
    """Knows the three forms of line that the page uses."""

    def __init__(self, directory, monkeypatch):
        self.directory, self.monkeypatch, self.number = directory, monkeypatch, ""

    def run(self, line, code=0):
        program, *arguments = shlex.split(line.replace("$number", self.number), comments=True)
        if program == "export":
            for assignment in arguments:
                self.monkeypatch.setenv(*assignment.split("="))
            return None
        if captured := re.fullmatch(r"number=\$\((.*)\)", line):
            self.number = self.run(captured[1]).out.strip()
            return None
        return command(self.directory, *arguments, code=code)

    def follow(self, lines):
        for line in lines:
            self.run(line)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/company", tmp_path, dirs_exist_ok=True, ignore=lambda *_: [".a2a-iac"])
    return Shell(tmp_path, monkeypatch)


@pytest.mark.sweep
def test_three_teams_reach_prod_each_under_its_own_approved_request(shell):
    shell.follow(PLATFORM.splitlines())
    for environment in ("DEV", "TEST", "PROD"):
        shell.monkeypatch.delenv(f"{environment}_GATEWAY_KEY")
    for team in ("hr", "it", "finance"):
        *prepare, approve, apply = re.sub(r"\bhr\b", team, TEAM).splitlines()
        of_another_stack = shell.number
        shell.follow(prepare)
        for refused in (apply, apply.replace("$number", of_another_stack), apply.partition("--change")[0]):
            assert shell.run(f"{refused} --json", code=1).codes("error") == {"change-request"}
        shell.follow([approve, apply])

    agents = shell.run(f"{SECURITY.strip()} --json").json["agents"]
    assert {each["name"]: (each["stack"], each["labels"]["owner"], each["active"]) for each in agents} == {
        "payroll": ("hr", "hr-systems", True),
        "leave": ("hr", "hr-systems", True),
        "passwords": ("it", "service-desk", True),
        "laptops": ("it", "service-desk", True),
        "invoices": ("finance", "finance-systems", True),
        "expenses": ("finance", "finance-systems", True),
    }

    shell.monkeypatch.setenv("DEV_GATEWAY_KEY", "rotated")
    rotation = shell.run("a2a-iac apply -f platform -e dev --yes --json")
    assert (rotation.changes, rotation.codes()) == ({"credential.gateway": "update"}, set())
    assert shell.run("a2a-iac plan -f hr -e dev --json").changes == {}


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("{acl: {access: public}, ignore: [acl-public]}", "acl-public"),
        ("{labels: {owner: null}}", "label-missing"),
        ("{provider: {card_url: 'https://elsewhere.io/card.json'}}", "host-not-allowed"),
    ],
)
def test_no_team_gets_round_the_central_policy(shell, entry, code):
    (shell.directory / "it/more.yaml").write_text(f"agents:\n  printers: {entry}\n")
    shell.run(PLATFORM.splitlines()[0])
    assert shell.run("a2a-iac validate -f it -e dev --json", code=1).codes("error") == {code}
