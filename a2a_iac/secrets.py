"""A secret is held as a reference, and its value is read only at the moment of use."""

import os
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from a2a_iac.findings import Refusal, error


def basic_pair(user: str, password: str) -> str:
    """What follows "Basic" in an Authorization header."""
    return b64encode(f"{user}:{password}".encode(errors="replace")).decode()


@dataclass(frozen=True)
class SecretRef:
    """An environment variable, a file relative to the manifests, or neither: keep the instance's value."""

    env: str | None = None
    file: str | None = None

    @property
    def keep(self) -> bool:
        return self.env is None and self.file is None

    def __str__(self) -> str:
        return "{keep: true}" if self.keep else f"${self.env}" if self.env else f"file {self.file}"

    def path(self, root: Path) -> Path:
        # Path.expanduser raises for an unknown user, whose file is simply missing.
        return root / os.path.expanduser(self.file or "")  # noqa: PTH111

    def read(self, root: Path) -> str | None:
        """The value, or None where it is not available. CI systems pass an unset secret as empty text."""
        try:
            text = (
                self.path(root).read_text(encoding="utf-8-sig")
                if self.file
                else os.environ.get(self.env or "", "")
            )
        except FileNotFoundError:
            return None
        except (OSError, UnicodeError) as problem:
            cause = problem.strerror if isinstance(problem, OSError) else "it is not UTF-8 text"
            hint = "Save the secret alone in a readable UTF-8 file."
            raise Refusal(error("secret", f"cannot read {self}: {cause}.", hint)) from None
        if not text.strip().isprintable():
            hint = "Store the secret alone, on one line, as UTF-8."
            raise Refusal(error("secret", f"{self} holds a line break or a control character.", hint))
        return text.strip() or None

    def require(self, root: Path, purpose: str) -> str:
        value = self.read(root)
        if value is None:
            raise Refusal(error("secret", f"{purpose} needs {self}, which is missing or empty.", "Set it."))
        return value
