"""Call each deployed agent where the instance's rows say it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.rpc import probe, send
from a2a_iac.findings import Refusal, errors
from a2a_iac.kinds import credentials
from a2a_iac.kinds.agent.reading import alias_of, is_active, parts
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias import rows as aliases
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build, Context
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import Check
from a2a_iac.kit.trial import Job, Trial
from a2a_iac.urls import is_url, origin


def jobs(context: Context, chosen: Sequence[str], caller: Caller) -> Iterator[Job]:
    picked = set(chosen)
    caller.consent.learn(context.survey)
    for build in context.every(Agent):
        if build.address in picked and not build.entry.release:
            yield from _jobs_of(build, caller)


def _jobs_of(build: Build[Agent], caller: Caller) -> list[Job]:
    agent, record, live = build.entry, build.live("agent"), build.snapshot
    if not record:
        return _failing(Trial(build.address, "", ""), "it is not deployed.")
    alias = alias_of(live, parts(live, record))
    held = aliases.read(View(live, lambda kind, record: ""), alias).entry if alias else None
    if not (held and held.url and is_url(held.url)):
        return _failing(Trial(build.address, "", ""), "its rows lead to no active connection.")
    trial, declared = Trial(build.address, "", held.url), build.context.at(Alias, agent.alias)
    if agent.active and not is_active(live, record):
        return _failing(trial, "it is inactive on the instance.")
    if not declared.entry.existing and (fault := _untrusted(build, declared, held, caller)):
        return _failing(trial, fault)
    # The rows say how the credential is sent, and only the manifests know the secret.
    own = credentials.sent(declared.entry.auth, caller.root)
    credential = replace(credentials.sent(held.auth, caller.root), secret=own.secret, scheme=own.scheme)
    credential = replace(credential, sources=own.sources)
    if caller.consent.lacking(credential, held.url):
        fault = " ".join(caller.consent.withheld(credential, held.url))
        return [lambda: [trial.failed(fault)]]
    complete = credential.available and held.auth.type != "other"
    tests: Sequence[Check | None] = agent.tests
    call = partial(_call, caller, trial, credential, wait=agent.mode == "async", complete=complete)
    return [partial(call, test) for test in tests or [None]]


def _failing(trial: Trial, fault: str) -> list[Job]:
    return [lambda: [trial.failed(f"{fault} Run `a2a-iac plan` to see why.")]]


def _untrusted(build: Build[Agent], declared: Build[Alias], held: Alias, caller: Caller) -> str:
    """A secret goes only where the manifests send it, and proves nothing unless the instance has it."""
    provider = build.context.at(Provider, build.entry.provider).entry
    if origin(held.url or "") != origin(declared.entry.url or provider.card_url):
        return f"its rows lead to {held.url}, which the manifests do not name, so no call was made."
    tokens = [credentials.sent(alias.auth, caller.root).token for alias in (held, declared.entry)]
    if held.auth.type != declared.entry.auth.type or len({token and token.url for token in tokens}) > 1:
        return "the instance's credential is not the declared one."
    if any(edit.secret for edit in build.context.survey.states[declared.prefix].edits.values()):
        return "the instance may hold another secret than the declared one."
    return ""


def _call(
    caller: Caller, trial: Trial, credential: Credential, test: Check | None, *, wait: bool, complete: bool
) -> list[Trial]:
    trial = replace(trial, name=test.send if test else "answers A2A 0.3")
    try:
        headers = sign_in(caller.http, credential)
    except Refusal as refusal:
        return [trial.failed(str(refusal))]
    unavailable = "the agent wants a credential, and its secret is not available here."
    if test:
        outcome = send(caller.http, trial.url, headers, test.send, test.expect, wait=wait)
        return [
            trial.failed(unavailable)
            if outcome.status in (401, 403) and not complete
            else trial.ended(outcome)
        ]
    found = probe(caller.http, trial.url, headers, authenticated=complete)
    if errors(found):
        return [trial.failed(str(errors(found)[0]))]
    if found:
        return [trial.skipped(unavailable if found[0].code == "auth-mismatch" else str(found[0]))]
    return [replace(trial, detail="it has no `tests`, so it was probed and not run.")]
