"""How the instance signs in through an alias, so that a2a-iac's own calls can do the same."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from a2a_iac.cards.credential import Credential
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.credentials import oauth
from a2a_iac.kinds.shared_credential.spec import SharedCredential
from a2a_iac.kit.build import Build
from a2a_iac.kit.spec import Entry


def holder(build: Build[Alias]) -> Build[Any]:
    """The entry whose rows hold the alias's credential."""
    auth = build.entry.auth
    return build.context.at(SharedCredential, auth) if isinstance(auth, str) else build


def _holder(alias: Alias, entries: Mapping[str, Entry]) -> Any:
    return entries[f"{SharedCredential.kind}.{alias.auth}"] if isinstance(alias.auth, str) else alias


def is_someone_elses(alias: Alias, entries: Mapping[str, Entry]) -> bool:
    return alias.existing or bool(_holder(alias, entries).existing)


def sent_by(
    alias: Alias, entries: Mapping[str, Entry], root: Path, entity: Mapping[str, str] = {}
) -> Credential:
    """`entity` is the OAuth provider's record, if it has been read."""
    owner = _holder(alias, entries)
    if alias.existing and owner.auth.type == "none":
        return credentials.sent(credentials.OTHER_AUTH, root)
    return credentials.sent(oauth.in_effect(owner.auth, owner.extra, entity), root)


def sent_once_applied(build: Build[Alias], root: Path) -> Credential:
    """As `sent_by`, and with what the manifests leave to the records that are there."""
    owner = holder(build)
    row = build.context.survey.rows.get(owner.id("entity"))
    declared = (
        {column: value for column, value in row.values.items() if isinstance(value, str)} if row else {}
    )
    return sent_by(build.entry, build.context.entries, root, owner.live("entity") | declared)
