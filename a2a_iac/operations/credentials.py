"""The credential that an alias declares, as a2a-iac itself would present it to an agent."""

from a2a_iac.cards.credential import Credential, TokenRequest
from a2a_iac.manifest.models import Alias, ApiKeyAuth, OAuthAuth
from a2a_iac.manifest.project import Target


def credential_of(target: Target, alias: Alias | None) -> Credential:
    auth = alias.auth if alias else None
    if isinstance(auth, ApiKeyAuth):
        return Credential(auth.header, auth.scheme, auth.key.ref.read(target.root))
    if isinstance(auth, OAuthAuth):
        secret = auth.client_secret.ref.read(target.root)
        token = TokenRequest(auth.token_url, auth.client_id, tuple(auth.scopes))
        return Credential("Authorization", "Bearer", secret, token)
    return Credential()


def is_complete(alias: Alias, credential: Credential) -> bool:
    """Whether we can send exactly what the instance will."""
    return not alias.existing and (not credential.header or credential.secret is not None)
