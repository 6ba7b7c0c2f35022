"""Make text from a card or an agent fit for a message: short, on one line, and free of secrets."""

import json
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus


def shorten(text: str, limit: int = 80) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= limit else line[: limit - 3] + "..."
    # Control characters could redraw a terminal.
    return "".join(character if character.isprintable() else "?" for character in line)


def listing(texts: Iterable[str], separator: str = ", ") -> str:
    return shorten(separator.join(dict.fromkeys(texts)), 160)


def secrets_in(headers: Mapping[str, str]) -> list[str]:
    """Each credential as sent, and without its scheme."""
    return [form for value in headers.values() if value.strip() for form in (value, value.split(None, 1)[-1])]


def redact(text: str, secrets: Iterable[str]) -> str:
    """Call this before `shorten`, which could cut a secret in two and leave half of it."""
    forms = {
        form
        for secret in map(str.strip, secrets)
        if secret
        for form in (
            secret,
            json.dumps(secret)[1:-1],
            quote(secret, errors="replace"),
            quote_plus(secret, errors="replace"),
        )
    }
    pattern = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.sub(pattern, "***", text, flags=re.IGNORECASE) if forms else text
