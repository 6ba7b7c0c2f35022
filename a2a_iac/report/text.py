"""Make text from users, cards and instances harmless on one line of output."""

import re

from a2a_iac.urls import masked

# Control codes, line separators, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """Every report goes through here, so this is also where a secret in a URL is masked."""
    text = masked(text)
    # CI runners obey "##[" anywhere in a line of their log.
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text).replace("##[", "## [")
