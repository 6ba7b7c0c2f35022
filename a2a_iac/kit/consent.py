"""The one rule for where a secret may go before it is stored.

It goes where the instance already sends it, or where the person who runs the command has agreed. The
manifests have no say, because a pull request can edit them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from a2a_iac.cards.credential import Credential
from a2a_iac.engine.read.routes import Route, routes
from a2a_iac.engine.state import Survey
from a2a_iac.findings import Refusal
from a2a_iac.hosts import host_of, is_listed
from a2a_iac.secrets import SecretRef
from a2a_iac.urls import origin


@dataclass
class Consent:
    root: Path
    hosts: tuple[str, ...]
    """Those of `--trust` and `--policy`, which may get any secret."""
    agreed: frozenset[SecretRef]
    """Those that the command line itself agrees to send, as `apply --yes` does for what it will store."""
    confirm: Callable[[str, str, str], None]
    _survey: Survey | None = None
    _routes: frozenset[Route] | None = field(default=None, repr=False)
    _answers: dict[tuple[tuple[SecretRef, ...], str], bool] = field(default_factory=dict)

    def learn(self, survey: Survey) -> None:
        """Until the instance has been read, no secret is known to go anywhere."""
        self._survey = survey

    def lacking(self, credential: Credential, url: str) -> list[str]:
        """The origins that a call to this URL would reach with the secret or its token, and must not."""
        if credential.secret is None or credential.instance_only:
            return []
        stops = [(origin(url), credential.token is not None)]
        if credential.token:
            stops.insert(0, (origin(credential.token.url), False))
        barred = [place for place, as_token in stops if not self._allows(credential, place, as_token)]
        return list(dict.fromkeys(barred))

    def _allows(self, credential: Credential, place: str, as_token: bool) -> bool:
        sources = credential.sources
        if is_listed(place, self.hosts) or self._answers.get((sources, place)):
            return True
        return bool(sources) and all(
            source in self.agreed or self._is_sent(source, place, as_token) for source in sources
        )

    def _is_sent(self, source: SecretRef, place: str, as_token: bool) -> bool:
        if self._survey is None:
            return False
        if self._routes is None:
            self._routes = routes(self._survey, lambda each: each.read(self.root))
        secret = source.read(self.root) or ""
        # An origin that gets the secret itself learns nothing more from a token.
        return not self._routes.isdisjoint({Route(secret, place, as_token), Route(secret, place, False)})

    def ask(self, credential: Credential, url: str) -> bool:
        """Whether a person allows what is `lacking`. Each question is put once, and on the main thread."""
        for place in self.lacking(credential, url):
            key = credential.sources, place
            if key not in self._answers:
                question = f"Send {_named(credential)} to {place}? The instance does not send it there yet."
                try:
                    self.confirm(question, "yes", how_to_trust([place]))
                except Refusal:
                    self._answers[key] = False
                else:
                    self._answers[key] = True
            if not self._answers[key]:
                return False
        return True

    def withheld(self, credential: Credential, url: str) -> tuple[str, str]:
        """The message and the hint of a finding about a secret that was not sent."""
        places = self.lacking(credential, url)
        message = f"{_named(credential)} was not sent to {' or '.join(places)}"
        return f"{message}, since the instance is not known to send it there.", how_to_trust(places)


def _named(credential: Credential) -> str:
    return " and ".join(map(str, credential.sources))


def how_to_trust(places: Iterable[str]) -> str:
    flags = " ".join(f"--trust {host_of(place)}" for place in places)
    return f"If it belongs there, pass {flags}, or list the host in the --policy file."
