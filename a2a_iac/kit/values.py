"""The types of the models' fields: what each accepts as people type it, and what it says otherwise.

A message here does not quote the value unless it is safe: a secret may have been pasted anywhere.
"""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from a2a_iac.findings import did_you_mean
from a2a_iac.urls import is_loopback, is_url, origin

CODES = (
    *("card-unreachable", "card-url", "card-invalid", "card-changed"),
    *("endpoint-private", "endpoint-insecure", "endpoint-origin", "endpoint-redirect"),
    *("protocol-version", "transport", "extension-required", "input-mode", "auth-mismatch"),
    *("async-no-callback", "async-unsupported", "acl-public", "description-weak", "settings-disabled"),
    *("unclaimed", "secret-unchecked", "role-missing", "agent-inactive", "shared-with-source"),
    *("callback-unverified", "key-generated", "untested", "auth-unsupported", "secret-untried", "held"),
    "url-secret",
    *("token-missing", "test-skipped"),
    "declined",
    *("member-narrower", "steps-omit-agent"),
)
"""The findings that `ignore` and `policy.forbid` can name."""

BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)

SYNONYMS = {
    "sync": ("synchronous",),
    "async": ("asynchronous",),
    "none": ("noauth", "noauthentication"),
    "oauth": ("oauth2", "oauth20", "clientcredentials"),
    "basic": ("basicauth",),
    "token": ("bearer", "bearertoken"),
    "roles": ("role", "specificroles", "userswithspecificroles", "userswithspecifiedroles"),
    "authenticated": ("anyauthenticateduser", "authenticatedusers"),
    "panel": ("nowassistpanel", "servicenowottopanel", "ottopanel"),
    "chat": ("chatassistant", "chatassistants", "servicenowottochatassistants", "virtualagent"),
}
"""Other words for a choice, mostly the wizard's, in lower case and without separators."""

KEY = re.compile(r"[A-Za-z0-9_.-]+")


class Mistake(ValueError):
    def __init__(self, message: str, hint: str, path: tuple[str, ...] = ()) -> None:
        super().__init__(f"{message} {hint}")
        self.message, self.hint, self.path = message, hint, path


class LiteralSecret(Mistake):
    """Outranks an error from rendering the value, which could quote part of it."""


def _text(value: str) -> str:
    if value.lstrip()[:11].lower() == "javascript:":
        raise Mistake('cannot start with "javascript:".', "The platform would run it as a script: reword it.")
    return value


def _name(value: str) -> str:
    if not value.strip():
        raise Mistake("is empty.", "Give it a value, or leave the key out.")
    if re.search(r"[\x00-\x1f\x7f\x85\u2028\u2029]", value):
        raise Mistake("must be one line, without control characters.", "After `>` or `|`, add a dash: `>-`.")
    if value == "NULL":
        raise Mistake('cannot be "NULL", which the platform stores as empty.', "Choose another name.")
    return _text(value)


def _key(value: str) -> str:
    if not KEY.fullmatch(value):
        raise Mistake("is not a key.", "Use only letters, digits, `_`, `-` and `.`.")
    return value


def _refuse_credentials(url: str) -> None:
    # A password may hold a slash, which would end the host part for a URL parser.
    if re.match(r"([^/:]*:/+)?([^/?#]*|[^/?#:]*:(?![0-9]+/)[^/].*)@", url):
        raise Mistake("has a user name or password in it.", "Remove that, and give credentials under `auth`.")


def _url(value: str) -> str:
    url = value.strip()
    _refuse_credentials(url)
    if not is_url(url):
        quoted = "" if re.search(r"[@?]", url) or "/" not in url else f': "{url[:200]}"'
        raise Mistake(f"is not a URL{quoted}.", "Write it in full, as https://host/path, with no spaces.")
    return url


def _instance(value: str) -> str:
    typed = value.strip().lower()
    if typed == "sandbox":
        return typed
    _refuse_credentials(typed)
    if re.fullmatch(r"[a-z0-9][a-z0-9-]*", typed) and typed != "localhost":
        return f"https://{typed}.service-now.com"
    scheme, _, rest = typed.partition("://") if re.match(r"\w+://", typed) else ("", "", typed)
    host = re.split(r"[/?#]", rest)[0]
    if not is_url(f"{scheme or 'https'}://{host}"):
        raise Mistake(
            "is not an instance.", "Give its name, its URL (https://NAME.service-now.com) or `sandbox`."
        )
    local = is_loopback(f"http://{host}")
    if scheme == "http" and not local:
        raise Mistake("is plain HTTP, which would expose the credentials.", "Use https://.")
    return origin(f"{scheme or ('http' if local else 'https')}://{host}")


def _header(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]*", value):
        raise Mistake(
            "is not a header name.", "Give the name alone, such as X-API-Key, with no colon or value."
        )
    return value


def _code(value: str) -> str:
    code = value.strip().lower().replace("_", "-")
    if code not in CODES:
        hint = did_you_mean(code, CODES, f"Use one of {', '.join(CODES)}.")
        raise Mistake(f'names an unknown finding code "{value}".', hint)
    return code


def boolean(value: Any) -> bool | None:
    """None where the value is not a boolean."""
    if isinstance(value, str):
        return BOOLEANS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def _flag(value: Any) -> bool:
    flag = boolean(value)
    if flag is None:
        raise Mistake("must be true or false.", "Write true or false; yes, no, on and off also work.")
    return flag


def seconds(value: Any) -> float:
    """A whole number stays one, so that it is printed as it was written."""
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,3})?", str(value)) or not float(value):
        raise Mistake("must be a number of seconds above 0.", "Write it without a unit, such as 30.")
    return int(float(value)) if float(value).is_integer() else float(value)


def _adopt(value: Any) -> bool | str:
    if isinstance(value, str) and re.fullmatch(r"[0-9a-fA-F]{32}", value.strip()):
        return value.strip().lower()
    if boolean(value) is None:
        raise Mistake("must be true, false or a sys_id.", "A sys_id is 32 hexadecimal digits.")
    return _flag(value)


def _column_value(value: Any) -> Any:
    # The platform reads only the lower-case words as booleans.
    if isinstance(value, bool) or value in ("True", "TRUE", "False", "FALSE"):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _identifier(value: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", value):
        raise Mistake("is not a table or column name.", "Use its internal name, such as u_cost_center.")
    return value


def squeezed(word: str) -> str:
    return re.sub(r"[\s_.-]", "", word.lower())


def chosen(value: Any, choices: Iterable[str]) -> str | None:
    if not isinstance(value, str):
        return None
    word = squeezed(value)
    return next((c for c in choices if word == c.replace("_", "") or word in SYNONYMS.get(c, ())), None)


def _choose(value: Any, choices: tuple[str, ...], path: tuple[str, ...] = ()) -> str:
    choice = value if value in choices else chosen(value, choices)
    if choice is None:
        hint = did_you_mean(str(value).lower()[:50], choices, "Choose one of them.")
        raise Mistake(f"must be one of {', '.join(choices)}.", hint, path)
    return str(choice)


def one_of(*choices: str) -> BeforeValidator:
    return BeforeValidator(lambda value: _choose(value, choices))


def typed(*types: str) -> Callable[[Any], Any]:
    """Prepares a map whose `type` picks its model. The type alone stands for the map: `auth: none`."""

    def prepare(value: Any) -> Any:
        if isinstance(value, str):
            return {"type": _choose(value, types)}
        if not isinstance(value, dict):
            return value
        if "type" not in value:
            raise Mistake("needs a `type`.", f"Add one of {', '.join(types)}.")
        return value | {"type": _choose(value["type"], types, ("type",))}

    return prepare


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple | set | frozenset) else [value]


_Item = TypeVar("_Item")

Many = Annotated[list[_Item], BeforeValidator(_listed)]
Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[str, AfterValidator(_name)]
Key = Annotated[str, AfterValidator(_key)]
Url = Annotated[str, AfterValidator(_url)]
Instance = Annotated[str, AfterValidator(_instance)]
Header = Annotated[str, AfterValidator(_header)]
Code = Annotated[str, AfterValidator(_code)]
Flag = Annotated[bool, BeforeValidator(_flag)]
Seconds = Annotated[float, PlainValidator(seconds, json_schema_input_type=float)]
Adopt = Annotated[bool | str, BeforeValidator(_adopt)]
Identifier = Annotated[str, AfterValidator(_identifier)]
ColumnValue = Annotated[Text, BeforeValidator(_column_value)]
