"""Sign in to an environment's instance, starting the embedded sandbox if that is what it names."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

import httpx

from a2a_iac.addresses import kind_of
from a2a_iac.commands.sandbox import sandbox_data
from a2a_iac.dialog import Dialog, require_consent
from a2a_iac.engine.ids import is_intent, stack_prefix
from a2a_iac.engine.ledger import disabled, lock, notes
from a2a_iac.engine.ledger import entry as ledger
from a2a_iac.engine.plan.secret_changes import Secrets
from a2a_iac.engine.read.snapshot import Questions, Snapshot
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal, error
from a2a_iac.kinds import KINDS, tables
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.caller import Caller
from a2a_iac.kit.consent import Consent
from a2a_iac.kit.spec import Entry, secrets_of
from a2a_iac.manifest.environment import BasicSignIn, Elevation, KeySignIn, OAuthSignIn, TokenSignIn
from a2a_iac.manifest.project import Target
from a2a_iac.network import open_client
from a2a_iac.policy.judge import Judge
from a2a_iac.policy.limits import host_findings
from a2a_iac.servicenow import sign_in
from a2a_iac.servicenow.client import Client
from a2a_iac.servicenow.dictionary import Dictionary, read_dictionary
from a2a_iac.servicenow.wire import SignIn
from a2a_iac.urls import SANDBOX_HOST, SANDBOX_URL, origin

_SANDBOX_SECRET = "sandbox"
_CALLS_AT_ONCE = 100


@dataclass
class Instance:
    target: Target
    client: Client
    http: httpx.Client
    """For the agents. It carries none of the instance's credentials."""
    secrets: Secrets
    dialog: Dialog
    trusted: tuple[str, ...]
    """The hosts of `--trust`."""
    questions: Questions = field(default_factory=dict)
    """What the last diff had to ask. The next survey asks all of it in its first round."""
    locks_seen: lock.Sighting | None = None
    """By the last survey, among the rows of the ledger."""
    _dictionary: Dictionary | None = None

    @property
    def embedded(self) -> bool:
        return self.target.environment.instance == "sandbox"

    @property
    def url(self) -> str:
        return SANDBOX_URL if self.embedded else self.client.url

    @property
    def identity(self) -> str:
        return f"sandbox/{self.target.name}" if self.embedded else self.client.url

    @property
    def can_elevate(self) -> bool:
        elevation = self.target.environment.elevation
        return bool(elevation) or (elevation is None and self.embedded)

    @property
    def dictionary(self) -> Dictionary:
        if self._dictionary is None:
            written = [
                table.name for table in tables(Dictionary()).values() if table.owner in ("stack", "borrowed")
            ]
            self._dictionary = read_dictionary(self.client, written)
        return self._dictionary

    @property
    def elevation_user(self) -> str:
        elevation = self.target.environment.elevation
        if isinstance(elevation, Elevation):
            return elevation.username
        return "deployer" if self.can_elevate else ""

    def elevation_account(self) -> tuple[str, str]:
        elevation = self.target.environment.elevation
        if isinstance(elevation, Elevation):
            return self.elevation_user, elevation.password.ref.require(self.target.root, "elevation")
        return self.elevation_user, _SANDBOX_SECRET

    def elevate(self) -> None:
        if not self.client.elevated:
            self.client.start_elevating(*self.elevation_account())
            self.client.finish_elevating()

    def snapshot(self, dictionary: Dictionary) -> Snapshot:
        """An empty view that belongs to no stack, and reads only what it is asked for."""
        return Snapshot(self.client, tables(dictionary), "")

    def survey(self, stack: str) -> Survey:
        """Read the ledger, the dictionary and every row that bears the stack's id, all in one round."""
        live = Snapshot(self.client, tables(self._dictionary or Dictionary()), stack_prefix(stack))
        live.expect(self.questions)
        queries = [
            ledger.own_query(stack, disabled.NO_STACK),
            notes.every_stack_query(),
            lock.query([lock.ALL_STACKS]),
        ]
        with nullcontext() if self._dictionary else self.client.lanes.meanwhile(lambda: self.dictionary):
            entries, every_note, shared_lock = live.fetch(queries)
        live.widen(tables(self.dictionary), {})
        survey = Survey(live, self.identity, ledger.entries(entries), self.secrets.due)
        survey.note, survey.retired = next(iter(notes.stack_notes(entries)), None), notes.retired(entries)
        if survey.note and survey.note.environment == self.target.name:
            survey.former_url = survey.note.instance
        survey.disabled, survey.every_note = disabled.found_in(entries), every_note
        survey.intents = {record["sys_id"] for record in entries.records if is_intent(record["sys_id"])}
        self.locks_seen = lock.Sighting.of([stack], entries)
        # Another account's row may be hidden, which matters only to a run that needs that lock.
        with suppress(Refusal):
            self.locks_seen.rows.update(lock.Sighting.of([lock.ALL_STACKS], shared_lock).rows)
        if unknown := [
            entry.address for entry in survey.ledger.values() if kind_of(entry.address) not in KINDS
        ]:
            message = f'the stack "{stack}" has {unknown[0]}, whose kind this release does not know.'
            raise Refusal(
                error("ledger", message, "Upgrade a2a-iac: this one would leave its records behind.")
            )
        return survey

    def context(self, stack: str, entries: Mapping[str, Entry], facts: Facts) -> Context:
        survey = self.survey(stack)
        self.check_environment(survey.note)
        return Context(stack, entries, self.dictionary, survey, facts)

    def check_environment(self, note: notes.StackNote | None) -> None:
        """A copy of an environment's file would act on the original, without its protection and policy."""
        target = self.target
        if note is None or note.instance != self.identity:
            return
        if note.environment not in (target.name, target.environment.renamed_from):
            message = (
                f'the stack "{note.stack}" on {note.instance} is the environment {note.environment}, '
                f"and not {target.name}."
            )
            hint = (
                f"Correct `instance` in the file of {target.name}. "
                f"If the environment was renamed, add `renamed_from: {note.environment}` there."
            )
            raise Refusal(error("environment", message, hint))

    @contextmanager
    def caller(self, judge: Judge, agreed: Iterable[Entry] = ()) -> Iterator[Caller]:
        """The secrets of the `agreed` entries may be sent. Calls not started by the end are dropped."""
        hosts = (*self.trusted, *(self.target.imposed.hosts or ()))
        if self.embedded:
            hosts += (SANDBOX_HOST,)
        secrets = frozenset(secret.ref for entry in agreed for secret in secrets_of(entry))
        consent = Consent(self.target.root, hosts, secrets, partial(require_consent, self.dialog))
        pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
        try:
            yield Caller(
                self.http,
                self.target.root,
                self.url,
                self.target.local,
                pool,
                judge,
                consent,
                self.target.environment.a2a_versions,
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _sign_in(target: Target) -> SignIn:
    root, purpose = target.root, f"signing in to {target.name}"
    match target.environment.auth:
        case BasicSignIn(username=username, password=password):
            return sign_in.basic(username, password.ref.require(root, purpose))
        case OAuthSignIn(client_id=client_id, client_secret=secret):
            return sign_in.ClientCredentials(client_id, secret.ref.require(root, purpose))
        case KeySignIn(key=key):
            return sign_in.api_key(key.ref.require(root, purpose))
        case TokenSignIn(token=token):
            return sign_in.token(token.ref.require(root, purpose))
        case _:
            return sign_in.token(_SANDBOX_SECRET)


def _guard(target: Target, url: str) -> None:
    """The instance itself is exempt: `verify` calls the agents that it exposes."""
    own = SANDBOX_URL if target.environment.instance == "sandbox" else target.environment.instance
    if origin(url) != own and (found := list(host_findings(target.policies, url, url.partition("?")[0]))):
        raise Refusal(*found)


@contextmanager
def sign_in_to(target: Target, dialog: Dialog, trusted: tuple[str, ...] = ()) -> Iterator[Instance]:
    with ExitStack() as stack:
        url, port = target.environment.instance, None
        if url == "sandbox":
            from a2a_iac.sandbox import Sandbox

            try:
                sandbox = stack.enter_context(Sandbox(sandbox_data(target)))
            except ValueError as problem:
                raise Refusal(error("sandbox", str(problem), "")) from None
            url, port = sandbox.url, sandbox.port
        client = stack.enter_context(Client(url, _sign_in(target), port))
        http = stack.enter_context(
            open_client(10, sandbox_port=port, reuse=False, guard=partial(_guard, target))
        )
        yield Instance(
            target, client, http, Secrets(lambda secret: secret.read(target.root)), dialog, trusted
        )
