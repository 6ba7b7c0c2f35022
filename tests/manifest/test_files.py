"""Files as people save them, and the choice of environment."""

from pathlib import Path

import pytest
import yaml

from a2a_iac.findings import Refusal
from a2a_iac.manifest import parse
from a2a_iac.manifest.load import environment_names, load_project, load_projects, load_target, stack_name

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "documents": lambda text: ("---\n---\n" + text.replace("\nacls:", "\n---\nversion: 1\nacls:")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "empty section": lambda text: (text + "---\nagents:\nsettings:\n").encode(),
}


@pytest.mark.parametrize("loader", [parse._LOADER, yaml.SafeLoader])
@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(folder, sample, way, loader, monkeypatch):
    clean = folder.load(sample).stack
    monkeypatch.setattr(parse, "_LOADER", loader)
    assert folder.load(SAVED[way](sample)).stack == clean


def test_which_files_are_read(folder):
    for name in ("A.YAML", "deep/er/b.Yml", "team/environments/c.yaml", ".git/d.yaml", "._e.yaml", "f.txt"):
        folder.write(name, f"exposed_agents: {{{Path(name).stem}: }}")
    folder.write("empty.yaml", "# nothing yet")
    assert set(folder.load().stack.exposed_agents) == {"A", "b", "c"}


def test_linked_folders_are_read_once(folder, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/a.yaml").write_text("exposed_agents: {x: }")
    (tmp_path / "team/back").symlink_to(tmp_path / "m")
    (folder.root / "team").symlink_to(tmp_path / "team")
    assert list(folder.load().stack.exposed_agents) == ["x"]


def test_anchors_and_merge_keys(folder):
    acls = folder.load("""
        x-a: &a {roles: [itil], protect: yes}
        x-b: &b {roles: [other], release: on}
        acls:
          one: {protect: no, <<: [*a, *b]}
          two: *a
        """).stack.acls
    assert (acls["one"].roles, acls["one"].protect, acls["one"].release) == (["itil"], False, True)
    assert acls["two"].protect


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("acls:\n\tx: {}", "m/a.yaml:2:1: YAML does not allow a tab here. Indent with spaces."),
        ("acls:\r\n\tx: {}".encode("utf-16"), "m/a.yaml:2:1: YAML does not allow a tab"),
        ("exposed_agents:\n  x:\n    name: {{ x }}", "m/a.yaml:3:11: a template without quotes"),
        ("exposed_agents:\n  x:\n    name: {{ x }}/path", "m/a.yaml:3:11: a template without quotes"),
        ("exposed_agents:\n  x:\n    name: {% if x %}", "Put the whole value in quotes"),
        ("aliases:\n  x: {url: https://{{ x }}/a}", "Put the whole value in quotes"),
        ("exposed_agents:\n  x:\n  x:", 'm/a.yaml:3:3: "x" is declared twice: here and at m/a.yaml:2:3.'),
        ("stack: other", 'm/stack.yaml:1:1: "stack" is declared twice: here and at m/a.yaml:1:1.'),
        ("agent: {x: {}}", 'm/a.yaml:1:1: unknown section "agent". Did you mean "agents"?'),
        ("instance: acme", "belongs in a file of the environments/ folder"),
        ("agents: [x]", "m/a.yaml:1:9: `agents` must be a map of keys."),
        ("```yaml\nacls:\n```", "m/a.yaml:1:1: a Markdown fence"),
        ("version:\u00a01\nacls: {}", "a no-break space follows a colon"),
        ("- x", "a file must be a map of keys"),
        ("version: 2", "only version 1"),
        ("x-a: &a [*a]", "no finished anchor"),
        ("x-a: {<<: text}", "merges maps only"),
        ("x-a: !!python/object/apply:os.getcwd []", "tags are not supported"),
        ('x-a: "C:\\Users"', "A backslash is special"),
        ('x-a: "open\nx-b: 1\n', "that starts on line 1"),
        ("\nx-a: Congés et\n".encode("cp1252"), "m/a.yaml:2:1: not readable as text"),
    ],
)
def test_mistakes_in_a_file(folder, content, expected):
    assert expected in folder.error(content)


def test_a_key_in_two_files(folder):
    folder.write("b.yaml", "\nexposed_agents: {x: }")
    assert folder.error("exposed_agents: {x: }").startswith(
        'm/b.yaml:1:18: exposed_agent.x: "x" is declared twice: here and at m/a.yaml:1:18.'
    )


def test_a_broken_file_causes_no_errors_elsewhere(folder):
    folder.write("stack.yaml", "stack: [")
    found = folder.errors(
        "agents: {x: {provider: p, alias: a, acl: c, mode: fast}}", "overrides: {providers: {p: {name: P}}}"
    )
    assert [f.place.partition(":")[0] for f in found] == ["m/a.yaml", "m/stack.yaml"]


def test_the_stack(folder):
    assert stack_name(folder.root) == "test"
    assert folder.load().entries == {}
    folder.write("stack.yaml", "")
    assert stack_name(folder.root) is None
    assert stack_name(Path("nowhere")) is None
    assert "no file declares the stack" in folder.error()


def test_choosing_an_environment(folder):
    assert load_project(folder.root, None).target.name == "dev"
    folder.write("environments/prod.YML", folder.HOSTED)
    assert environment_names(folder.root) == ["dev", "prod"]
    assert [p.target.name for p in load_projects(folder.root, None)] == ["dev", "prod"]
    assert [p.target.name for p in load_projects(folder.root, "prod")] == ["prod"]
    for load in (load_project, load_target):
        with pytest.raises(Refusal, match="several environments: dev, prod"):
            load(folder.root, None)
        with pytest.raises(Refusal, match='Did you mean "prod"'):
            load(folder.root, "prd")
        with pytest.raises(Refusal, match="a2a-iac init"):
            load(Path("nowhere"), None)
    folder.write("environments/dev.yml", "instance: sandbox")
    assert "declared twice" in folder.error()


def test_a_target_needs_only_its_own_file(folder):
    folder.write("a.yaml", "[")
    folder.write("environments/dev.yaml", folder.HOSTED.replace("acme", "'{{ who }}{{ env }}'"))
    assert (
        load_target(folder.root, "dev", {"who": "x"}).environment.instance == "https://xdev.service-now.com"
    )


def test_errors_come_at_once_in_order_and_say_where_they_hold(folder):
    folder.write("environments/prod.yaml", folder.HOSTED)
    found = folder.errors("""
        aliases:
          a: {url: "http://a.acme.io"}
          b: {url: nope, protect: maybe}
        """)
    assert [(f.place, f.address, f.message) for f in found] == [
        ("m/a.yaml:2:12", "alias.a", "the endpoint http://a.acme.io is plain HTTP (in prod)."),
        ("m/a.yaml:3:12", "alias.b", "`url` is not a URL."),
        ("m/a.yaml:3:27", "alias.b", "`protect` must be true or false."),
    ]


def test_places_and_needs(folder, sample):
    folder.load(sample)
    project = load_project(folder.root.absolute(), "dev")
    assert project.places["settings.external_agents"] == "m/a.yaml:3:3"
    assert project.places["alias.hr"] == "m/a.yaml:6:3"
    assert project.needs.keys() == project.entries.keys()
    assert project.needs["provider.hr"] == ("alias.gateway",)
    assert " ".join(project.needs["agent.leave"]) == (
        "provider.hr alias.hr acl.staff callback.done channel.panel channel.chat"
    )
