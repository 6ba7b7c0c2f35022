"""Try each alias's new credential where the instance will use it: on an endpoint, and on a card."""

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
        facts, http = pending.facts, caller.http
        url, card_url = alias.url or facts.endpoints.get(address), facts.card_urls.get(address)
        timeout = facts.timeouts.get(address, SECONDS)
        if card_url and (card_url, credential) not in facts.accepted:
            yield attempt(address, partial(try_on_card, http, card_url, credential, timeout))
        if not url:
            yield attempt(address, partial(try_sign_in, http, credential))
        elif (url, credential) not in facts.accepted and facts.endpoints.get(address, url) != card_url:
            call = partial(try_credential, http, url, credential, versions=caller.versions, timeout=timeout)
            yield attempt(address, call)
