"""Call each deployed agent where the instance's rows say it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from a2a_iac.cards.card import Card
from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.rpc import probe, send
from a2a_iac.findings import Refusal, errors
from a2a_iac.hosts import is_listed
from a2a_iac.kinds import credentials
from a2a_iac.kinds.agent import card as stored_card
from a2a_iac.kinds.agent.existing_alias import leads_elsewhere
from a2a_iac.kinds.agent.reading import alias_of, is_active, parts
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.alias.route import read_route
from a2a_iac.kinds.alias.rows import active_connection
from a2a_iac.kinds.alias.sign_in import holder, is_someone_elses, sent_by
from a2a_iac.kinds.alias.spec import Alias
from a2a_iac.kinds.provider.spec import Provider
from a2a_iac.kit.build import Build, Context
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.consent import how_to_trust
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import Check
from a2a_iac.kit.trial import Job, Trial
from a2a_iac.servicenow.calls import Record
from a2a_iac.urls import is_private, is_url, origin

_OTHER_CREDENTIAL = "the instance's credential is not the declared one."


class _NotAsDeclared(Exception):
    """The instance's rows differ from the manifests, so no call is made."""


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
    records = parts(live, record)
    connection = active_connection(live, alias_of(live, records)) or {}
    if not is_url(url := connection.get("connection_url", "")):
        return _failing(Trial(build.address, "", ""), "its rows lead to no active connection.")
    trial, provider = Trial(build.address, "", url), build.context.at(Provider, agent.provider).entry
    if agent.active and not is_active(live, record):
        return _failing(trial, "it is inactive on the instance.")
    try:
        credential = _credential(build.context.at(Alias, agent.alias), provider, connection, caller)
    except _NotAsDeclared as fault:
        return _failing(trial, str(fault))
    if caller.consent.lacking(credential, url):
        withheld = " ".join(caller.consent.withheld(credential, url))
        return [lambda: [trial.failed(withheld)]]
    card = stored_card.read(records["card"]) if records["card"] else None
    if card and (elsewhere := leads_elsewhere(build, card, caller)):
        return _failing(trial, elsewhere[0].message)
    through_mid = bool(read_route(live, connection).keys() & {"mid_server", "mid_cluster"})
    private = through_mid or (is_private(url) and not caller.local)
    callee = _Callee(caller, trial, credential, card, agent.mode == "async", private)
    if agent.tests:
        return [partial(callee.run, test) for test in agent.tests]
    return [partial(callee.probe, provider.timeout)]


def _failing(trial: Trial, fault: str) -> list[Job]:
    return [lambda: [trial.failed(f"{fault} Run `a2a-iac plan` to see why.")]]


def _credential(alias: Build[Alias], provider: Provider, connection: Record, caller: Caller) -> Credential:
    """A secret goes only where the manifests send it, and proves nothing unless the instance has it."""
    entries, url, owner = alias.context.entries, connection["connection_url"], holder(alias)
    declared = sent_by(alias.entry, entries, caller.root)
    named = origin(url) == origin(alias.entry.url or provider.card_url)
    if not named and (declared.secret or not alias.entry.existing):
        raise _NotAsDeclared(f"its rows lead to {url}, which the manifests do not name, so no call was made.")
    # Someone else's credential may be closed to this account, so its records are read only if need be.
    records = View(alias.snapshot, lambda kind, record: "")
    if alias.entry.existing:
        _check_token_url(declared, records, connection, caller)
        return declared if connection.get("credential") or declared.secret else Credential()
    if is_someone_elses(alias.entry, entries):
        if connection.get("credential") != owner.live("credential").get("sys_id"):
            raise _NotAsDeclared(_OTHER_CREDENTIAL)
        return declared
    auth, behind = credentials.read(records, connection)
    held = credentials.sent(auth, caller.root)
    same_records = all(owner.live(part).get("sys_id") == each["sys_id"] for part, each in behind.items())
    token_urls = {each.token and each.token.url for each in (held, declared)}
    if not same_records or vars(auth)["type"] != owner.entry.auth.type or len(token_urls) > 1:
        raise _NotAsDeclared(_OTHER_CREDENTIAL)
    if any(edit.secret for edit in alias.context.survey.states[owner.prefix].edits.values()):
        raise _NotAsDeclared("the instance may hold another secret than the declared one.")
    # The rows say how the credential is sent. Only the manifests know the secret, and what a script adds.
    token = held.token
    if token and declared.token and getattr(auth, "script", None):
        token = replace(token, params=declared.token.params)
    return replace(declared, header=held.header, token=token)


def _check_token_url(declared: Credential, records: View, connection: Record, caller: Caller) -> None:
    """No fingerprint vouches for someone else's alias, but its records still show where its secret goes."""
    if not (declared.token and declared.secret) or declared.instance_only:
        return
    place = origin(declared.token.url)
    held = credentials.sent(credentials.read(records, connection)[0], caller.root)
    if not (held.token and origin(held.token.url) == place) and not is_listed(place, caller.consent.hosts):
        cause = f"the instance is not known to get its tokens from {place}, so no call was made."
        raise _NotAsDeclared(f"{cause} {how_to_trust([place])}")


class _Callee(NamedTuple):
    caller: Caller
    trial: Trial
    credential: Credential
    card: Card | None
    asynchronous: bool
    private: bool
    """The instance reaches it by a way that this machine may not have."""

    def run(self, test: Check) -> list[Trial]:
        trial, caller = replace(self.trial, name=test.send), self.caller
        try:
            outcome = send(
                caller.http,
                trial.url,
                sign_in(caller.http, self.credential, timeout=test.timeout),
                test.send,
                test.expect,
                wait=self.asynchronous,
                timeout=test.timeout,
                card=self.card,
                versions=caller.versions,
            )
        except Refusal as refusal:
            return [self._refused(trial, refusal)]
        if outcome.status in (401, 403) and not self.credential.available:
            return [self._locked_out(trial)]
        if not outcome.status and self.private:
            return [self._out_of_reach(trial, outcome.detail)]
        return [self._noted(trial.ended(outcome))]

    def probe(self, timeout: float) -> list[Trial]:
        caller = self.caller
        trial = replace(self.trial, name=f"answers A2A {' or '.join(caller.versions)}")
        try:
            found = probe(
                caller.http,
                trial.url,
                sign_in(caller.http, self.credential, timeout=timeout),
                authenticated=self.credential.available,
                card=self.card,
                versions=caller.versions,
                timeout=timeout,
            )
        except Refusal as refusal:
            return [self._refused(trial, refusal)]
        if errors(found):
            return [self._refused(trial, Refusal(*errors(found)))]
        if not found:
            return [self._noted(replace(trial, detail="it has no `tests`, so it was probed and not run."))]
        return [trial.skipped(str(found[0]))]

    def _noted(self, trial: Trial) -> Trial:
        if self.credential.available or trial.result != "passed":
            return trial
        note = "it let in a call with no credential; the instance's own cannot be tried from here."
        return replace(trial, detail=f"{trial.detail} Note: {note}")

    def _refused(self, trial: Trial, refusal: Refusal) -> Trial:
        if self.private and refusal.findings[0].code == "card-unreachable":
            return self._out_of_reach(trial, refusal.findings[0].message)
        return trial.failed(str(refusal))

    def _out_of_reach(self, trial: Trial, cause: str) -> Trial:
        return trial.skipped(f"it is on a private network, and from here: {cause}")

    def _locked_out(self, trial: Trial) -> Trial:
        # A secret that the manifests name and that is not set is a fault of this run, not of where it runs.
        if self.credential.sources and not self.credential.instance_only:
            return trial.failed("the agent wants a credential, and its secret is not available here.")
        return trial.skipped("the agent wants a credential that only the instance has.")
