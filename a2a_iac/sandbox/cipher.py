"""The stored form of a password column.

It looks like the platform's ciphertext, differs on every write, and keeps plain text out of the data
file. It has no key, so it protects nothing.
"""

import base64
import hashlib
import os

_PREFIX = "sandbox:"
_NONCE_BYTES = 9


def seal(secret: str) -> str:
    if not secret:
        return ""
    nonce = os.urandom(_NONCE_BYTES)
    return _PREFIX + base64.urlsafe_b64encode(nonce + _mask(nonce, secret.encode())).decode()


def unseal(stored: str) -> str:
    data = base64.urlsafe_b64decode(stored.removeprefix(_PREFIX))
    return _mask(data[:_NONCE_BYTES], data[_NONCE_BYTES:]).decode()


def _mask(nonce: bytes, data: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_128(nonce).digest(len(data)), strict=True))
