"""Try each alias's new credential where the instance will use it: on an endpoint, or on a card."""

from collections.abc import Iterator
from functools import partial

from a2a_iac.cards.exchange import SECONDS
from a2a_iac.cards.rpc import try_credential
from a2a_iac.cards.trying import try_on_card, try_sign_in
from a2a_iac.kinds.alias.sign_in import sent_by
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.alias.tables import ALIAS
from a2a_iac.kinds.credentials.attempts import attempt, is_new
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.trial import Attempt, Pending


def attempts(pending: Pending, caller: Caller) -> Iterator[Attempt]:
    for address, alias in pending.entries.items():
        if not isinstance(alias, Alias) or alias.existing or not is_new(pending, address, ALIAS):
            continue
        credential = sent_by(alias, pending.entries, caller.root, pending.facts.client_auths.get(address, ""))
        if credential.secret is None and not credential.instance_only:
            continue
        url = alias.url or pending.facts.endpoints.get(address)
        if (url, credential) in pending.facts.accepted:
            continue
        timeout = pending.facts.timeouts.get(address, SECONDS)
        if card_url := pending.facts.card_urls.get(address):
            call = partial(try_on_card, caller.http, card_url, credential, timeout)
        elif url:
            call = partial(
                try_credential, caller.http, url, credential, versions=caller.versions, timeout=timeout
            )
        else:
            call = partial(try_sign_in, caller.http, credential)
        yield attempt(address, call)
