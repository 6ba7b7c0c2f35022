"""What a check has to say, and the error that carries it to the user."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

Level = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    code: str
    level: Level
    address: str
    message: str
    hint: str
    place: str = ""
    """`file:line:column` in the manifests, where there is one."""

    def __str__(self) -> str:
        where = "".join(f"{part}: " for part in (self.place, self.address) if part)
        return f"{where}{self.message} {self.hint}".rstrip()


class Refusal(Exception):
    """The command cannot go on. The CLI prints the findings and exits 1."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings
        self.stack = ""
        """The stack's name, once that is known."""


@contextmanager
def of_stack(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.stack = name
        raise


def error(code: str, message: str, hint: str, address: str = "", place: str = "") -> Finding:
    return Finding(code, "error", address, message, hint, place)


def warning(code: str, message: str, hint: str, address: str = "", place: str = "") -> Finding:
    return Finding(code, "warning", address, message, hint, place)


def system_error(problem: OSError) -> Finding:
    where = f"{problem.filename}: " if problem.filename else ""
    return error("system", f"{where}{problem.strerror or problem}.", "Mend that, and run the command again.")


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level == "error"]


def as_one(alike: Sequence[Finding]) -> Finding:
    """The first of some findings that say the same, with a list of the entries if there are several."""
    first, addresses = alike[0], list(dict.fromkeys(each.address for each in alike if each.address))
    if len(addresses) < 2:
        return first
    return replace(first, hint=f"{first.hint} For {len(addresses)} entries: {', '.join(addresses)}.".lstrip())


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f'Did you mean "{close[0]}"?' if close else otherwise
