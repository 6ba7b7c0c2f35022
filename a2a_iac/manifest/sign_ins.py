"""Where the secrets that sign in to any of the environments come from."""

from collections.abc import Iterator, Mapping, Sequence

from a2a_iac.manifest.extends import EnvironmentFile, relocated
from a2a_iac.manifest.files import Source
from a2a_iac.manifest.nodes import Node
from a2a_iac.manifest.resolve import scope_of
from a2a_iac.policy.sign_ins import SignInSecret
from a2a_iac.secrets import SecretRef


def sign_in_secrets(
    manifests: Sequence[Source], files: Mapping[str, EnvironmentFile], variables: Mapping[str, str]
) -> tuple[SignInSecret, ...]:
    """The files are not validated: a mistake in one must neither stop the others nor hide its secrets."""
    found = []
    for name, file in files.items():
        scope = scope_of(name, [*manifests, file], variables)
        for key in ("auth", "elevation"):
            if node := file.tree.children.get(key):
                account = relocated(scope.render(node), file.folders, (key,))
                found += [SignInSecret(name, ref) for ref in _refs(account)]
    return tuple(found)


def _refs(account: Node) -> Iterator[SecretRef]:
    for node in account.children.values():
        if variable := node.text_at("env"):
            yield SecretRef(env=variable)
        if (file := node.text_at("file")) and file.isprintable():
            yield SecretRef(file=file)
