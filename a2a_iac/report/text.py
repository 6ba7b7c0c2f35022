"""Make text from users, cards and instances harmless on one line of output."""

import re

from a2a_iac.urls import masked

# Control codes, line separators, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Unicode's default-ignorable and format characters. They take no room on a screen, and a model reads them.
_INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
_FLAGS = [
    "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{nation}\x7f") for nation in ("eng", "sct", "wls")
]
_SEEN = rf"[^\x00-\x7f\s{_INVISIBLE}]"
# One at a time, some of them are ordinary spelling. Only a run of them could hold a message.
_SPELLING = "|".join(
    [
        rf"(?<={_SEEN})\ufe0f?[\u200c\u200d](?={_SEEN})",  # A joiner in Persian, Hindi or an emoji.
        rf"(?<={_SEEN})(?<!\w)[\ufe0e\ufe0f]",  # A symbol as text or as an emoji.
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # A keycap.
        rf"(?<=\U0001f3f4)(?:{'|'.join(_FLAGS)})",
    ]
)


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def visible(text: str) -> str:
    """With what would not show escaped, apart from what emoji and some scripts are spelt with."""
    if text.isascii():
        return text
    return re.sub(f"({_SPELLING})|[{_INVISIBLE}]", lambda match: match[1] or _escaped(match), text)


def told_apart(old: str, new: str) -> tuple[str, str]:
    """Two texts that differ only in what does not show have all of that escaped."""
    pattern = f"[{_INVISIBLE}]"
    if re.sub(pattern, "", old) != re.sub(pattern, "", new):
        return old, new
    return re.sub(pattern, _escaped, old), re.sub(pattern, _escaped, new)


def inert(text: str) -> str:
    """Every report goes through here, so this is also where a secret in a URL is masked."""
    text = visible(masked(text))
    # CI runners obey "##[" anywhere in a line of their log.
    return _UNSAFE.sub(_escaped, text).replace("##[", "## [")
