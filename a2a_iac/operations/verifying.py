"""Call each deployed agent where the instance's rows say it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.rpc import probe, send
from a2a_iac.findings import Refusal, errors
from a2a_iac.manifest.models import Agent, Check
from a2a_iac.manifest.project import Project
from a2a_iac.operations.credentials import credential_of, is_complete
from a2a_iac.operations.deployment import locate
from a2a_iac.operations.instance import Instance
from a2a_iac.operations.selection import select
from a2a_iac.operations.verifying_inbound import inbound_trials
from a2a_iac.report.trials import Trial
from a2a_iac.resources import alias as aliases
from a2a_iac.resources import credential as credentials
from a2a_iac.resources.agent import graph
from a2a_iac.resources.kind import Build
from a2a_iac.urls import is_url, origin

_WORKERS = 32


def verify(project: Project, instance: Instance, only: Sequence[str] = ()) -> list[Trial]:
    chosen = select(project, only)
    exposed, clients = (_of_kind(chosen, kind) for kind in ("exposed_agent", "inbound_client"))
    # An inbound call takes one of each, so where only one side is chosen, all of the other take part.
    if exposed or clients:
        exposed = exposed or _of_kind(project.entries(), "exposed_agent")
        clients = clients or _of_kind(project.entries(), "inbound_client")
    build = locate(project, instance, select(project, [*chosen, *exposed, *clients]) if chosen else [], only)
    agents = [build.of(address) for address in _of_kind(chosen, "agent")]
    calls = build.survey.live.settle_whole(
        lambda: [call for agent in agents for call in _calls(project, instance, agent)]
    )
    with ThreadPoolExecutor(_WORKERS) as pool:
        trials = list(pool.map(lambda call: call(), calls))
    return trials + inbound_trials(instance, build, exposed, clients)


def _of_kind(addresses: Iterable[str], kind: str) -> list[str]:
    return [address for address in addresses if address.startswith(f"{kind}.")]


def _calls(project: Project, instance: Instance, build: Build) -> Iterator[Callable[[], Trial]]:
    agent, record, live = project.stack.agents[build.key], build.live("agent"), build.survey.live
    if agent.release:
        return
    alias, around = project.stack.aliases[agent.alias], graph(live, record) if record else None
    connection = aliases.active_connection(live, around.alias) if around else None
    url, auth = (connection or {}).get("connection_url", ""), credentials.read(live, connection)
    declared = credential_of(project.target, alias)
    held = replace(declared, header=auth.get("header", ""))
    if declared.token:
        token = replace(
            declared.token, client_id=auth.get("client_id", ""), scopes=tuple(auth.get("scopes", ()))
        )
        held = replace(declared, token=token)
    fault = ""
    if not around:
        fault = "it is not deployed."
    elif not is_url(url):
        fault = "its rows lead to no active connection."
    elif agent.active and (around.switch or {}).get("active") != "true":
        fault = "it is inactive on the instance."
    elif not alias.existing:
        fault = _untrusted(project, build, agent, url, auth, declared)
    trial = Trial(build.address, "", url)
    if fault:
        yield partial(trial.failed, f"{fault} Run `a2a-iac plan` to see why.")
        return
    complete = is_complete(alias, declared) or auth["type"] == "none"
    tests: Sequence[Check | None] = agent.tests
    for test in tests or [None]:
        yield partial(_call, instance, trial, held, test, wait=agent.mode == "async", complete=complete)


def _untrusted(
    project: Project, build: Build, agent: Agent, url: str, auth: dict[str, str], declared: Credential
) -> str:
    """A secret goes only where the manifests send it, and proves nothing unless the instance has it."""
    alias, provider = project.stack.aliases[agent.alias], project.stack.providers[agent.provider]
    if origin(url) != origin(alias.url or provider.card_url):
        return f"its rows lead to {url}, which the manifests do not name, so no call was made."
    token_url = declared.token.url if declared.token else ""
    if (auth["type"] == "none") != (not declared.header) or auth.get("token_url", "") != token_url:
        return "the instance's credential is not the declared one."
    standing = build.survey.standings[build.of(f"alias.{agent.alias}").prefix]
    if any(edit.secret for edit in standing.edits.values()):
        return "the instance may hold another secret than the declared one."
    return ""


def _call(
    instance: Instance,
    trial: Trial,
    credential: Credential,
    test: Check | None,
    *,
    wait: bool,
    complete: bool,
) -> Trial:
    trial = replace(trial, name=test.send if test else "answers A2A 0.3")
    try:
        headers = sign_in(instance.http, credential)
    except Refusal as refusal:
        return trial.failed(str(refusal))
    unavailable = "the agent wants a credential, and its secret is not available here."
    if test is None:
        found = probe(instance.http, trial.url, headers, authenticated=complete)
        if errors(found):
            return trial.failed(str(errors(found)[0]))
        if found:
            return trial.skipped(unavailable if found[0].code == "auth-mismatch" else str(found[0]))
        return replace(trial, detail="it has no `tests`, so it was probed and not run.")
    outcome = send(instance.http, trial.url, headers, test.send, test.expect, wait=wait)
    return (
        trial.failed(unavailable) if outcome.status in (401, 403) and not complete else trial.ended(outcome)
    )
