from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from a2a_iac.cards.rpc import url_answers
from a2a_iac.cards.trying import try_on_callback
from a2a_iac.findings import Finding, warning
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias.rows import auth_in_brief
from a2a_iac.kinds.callback.inventory import find_listed, profile
from a2a_iac.kinds.callback.rows import REGISTRY, find_all, is_verified, read, rows, tables
from a2a_iac.kinds.callback.spec import Callback
from a2a_iac.kinds.credentials.attempts import attempt, is_new
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import Discovery, Kind, nobody, nothing
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.trial import Attempt, Pending


def _discover(entries: Mapping[str, Entry], facts: Facts, caller: Caller) -> Discovery:
    """Nothing can start early: a URL is probed only if the instance does not have it as verified."""
    return Discovery(lambda context, chosen: list(_probe(context, chosen, caller)))


def _probe(context: Context, chosen: Sequence[str], caller: Caller) -> Iterator[Finding]:
    for build in context.every(Callback):
        callback = build.entry
        if callback.verify != "probe" or callback.release or build.address not in chosen:
            continue
        if not is_verified(build.live("callback")) and (reason := url_answers(caller.http, callback.url)):
            message = f"{callback.url} is not marked verified: {reason}."
            hint = "Start the receiver and plan again, or press Verify URL on the instance."
            yield warning("callback-unverified", message, hint, build.address)
        else:
            context.facts.answering.add(build.address)


def _export(export: Export, address: str, callback: Callback) -> Callback:
    return export.adopting(address, callback, export.live.find(REGISTRY, "url", callback.url))


def _attempts(pending: Pending, caller: Caller) -> Iterator[Attempt]:
    for address, callback in pending.entries.items():
        if isinstance(callback, Callback) and is_new(pending, address, REGISTRY):
            credential = credentials.sent(callback.auth, caller.root)
            if credential.secret is not None or credential.instance_only:
                yield attempt(address, partial(try_on_callback, caller.http, callback.url, credential))


CALLBACK = Kind(
    spec=Callback,
    section="callbacks",
    about="Where asynchronous replies go, by key.",
    check=nothing,
    tables=tables,
    roots=(REGISTRY,),
    rows=rows,
    read=read,
    find_all=find_all,
    headline=lambda reading: [reading.entry.url, auth_in_brief(reading.entry.auth)],
    admits=nobody,
    check_instance=lambda build: credentials.check_instance(build, build.entry.auth),
    follow_up=lambda build: credentials.follow_up(build, build.entry.auth),
    export=_export,
    doctor=nothing,
    essential=True,
    discover=_discover,
    profile=profile,
    find_listed=find_listed,
    try_credentials=_attempts,
)
