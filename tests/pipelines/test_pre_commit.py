from tests.pipelines.repository import read


def test_the_hook_needs_no_secret_and_fails_on_a_bad_manifest(repo, sb):
    [hook] = read(".pre-commit-hooks.yaml")
    assert hook["pass_filenames"] is False
    repo.commit(advisor=repo.agent())
    assert repo.shell(hook["entry"], repo.site.directory, {}).returncode == 0

    repo.commit(advisor=repo.agent(alias="advisr"))
    done = repo.shell(hook["entry"], repo.site.directory, {})
    assert done.returncode == 1
    assert "manifests/main.yaml:" in done.stdout
    assert 'Did you mean "advisor"?' in done.stdout
    assert not sb.requests
