"""The models that every kind builds on. Descriptions here become the JSON Schema and the reference page."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from a2a_iac.kit.values import (
    Adopt,
    Code,
    ColumnValue,
    Flag,
    Identifier,
    Key,
    LiteralSecret,
    Many,
    Mistake,
    Name,
    Seconds,
    Text,
    boolean,
    one_of,
)
from a2a_iac.secrets import SecretRef

Mode = Annotated[Literal["sync", "async"], one_of("sync", "async")]
Environments = Annotated[
    Many[Name] | None,
    Field(description="The environments that have it. Default: all. What only it uses is left out with it."),
]


class Template(str):
    """Text that is written into a manifest for the loader to render, such as "{{ sandbox_url }}/demo"."""


class Model(BaseModel):
    # Deferred, and defaults made with model_construct, so that a run builds only the validators it uses.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Secret(Model):
    """Where a secret comes from: exactly one of these keys, and never the value itself."""

    env: str | None = Field(None, description="The environment variable that holds it.")
    file: Name | None = Field(None, description="The file that holds it, relative to the manifests.")
    keep: Flag = Field(False, description="Leave the instance's value alone.")

    @model_validator(mode="before")
    @classmethod
    def _is_reference(cls, value: Any) -> Any:
        forms = "Write {env: NAME}, {file: PATH} or {keep: true}."
        if isinstance(value, cls):
            return value
        if not isinstance(value, dict):
            hint = f"{forms} If the real value was committed, rotate it."
            raise LiteralSecret("is a secret, so it cannot be written in a manifest.", hint)
        given = [k for k, v in value.items() if v is not None and (k != "keep" or boolean(v) is not False)]
        if len(given) != 1 or not value.keys() <= {"env", "file", "keep"}:
            raise Mistake("needs exactly one of env, file and keep.", forms)
        if isinstance(name := value.get("env"), str) and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            hint = "Give the name alone, such as ADVISOR_KEY: no `$`, and not its value."
            raise Mistake("is not the name of an environment variable.", hint, ("env",))
        return value

    @property
    def ref(self) -> SecretRef:
        return SecretRef(self.env, self.file)


KEEP = Secret.model_construct(keep=True)
"""How every secret reads back from an instance."""


class Check(Model):
    """A test that `verify` and `promote` run."""

    send: Text = Field(description="The message to send.")
    expect: Text | None = Field(None, description="Text that the reply must contain.")
    timeout: Seconds = Field(60, description="Seconds to wait for the reply.")


class Entry(Model):
    """What every kind accepts."""

    kind: ClassVar[str]
    """How its addresses start."""

    protect: Flag = Field(False, description="Refuse to delete it, until this is applied as false.")
    adopt: Adopt = Field(
        False, description="Take over the existing record: true finds it by name, a sys_id picks one."
    )
    release: Flag = Field(False, description="Stop managing it, and keep its records.")
    moved_from: Key | None = Field(
        None, description="The key it first had, which keeps its records' ids. Leave it in for good."
    )
    ignore: Many[Code] = Field([], description="Finding codes that are accepted for it.")
    labels: dict[Key, Name] = Field({}, description="Free text by key, such as an owner, kept in the ledger.")
    extra: dict[Identifier, dict[Identifier, ColumnValue]] = Field(
        {},
        description="Columns that have no key here, as {TABLE: {COLUMN: VALUE}}. A reference takes a name.",
    )

    def required_keys(self) -> list[str]:
        """A kind adds those that only some of its entries need, and checks for them."""
        return [name for name, info in type(self).model_fields.items() if info.is_required()]

    def implied(self) -> dict[str, "Entry"]:
        """By address, the entries that it needs and that nobody has to declare."""
        return {}

    def completed_by_users(self) -> bool:
        """Whether the entries that refer to it decide one of its values, so that `--only` must read them."""
        return False

    def behind_firewall(self) -> bool:
        """Whether the instance's calls through it start inside the company's network."""
        return False

    def natural_key(self) -> str:
        """What an export calls it, if it has no record and so no name."""
        return self.kind

    def part_suffix(self) -> str:
        """Added to the name of each of its parts. When it changes, the entry gets new records."""
        return ""


class Absent(Entry):
    """What still matters about an entry that is left out: where its records are, and whether they may go."""

    name: str | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Absent":
        kept: dict[str, Any] = {key: getattr(entry, key, None) for key in ABSENT_KEYS}
        return cls.model_construct(**kept)


ABSENT_KEYS = ("name", "moved_from", "protect", "release")


class Setting(Entry):
    """One key of a section whose keys are fixed."""

    name: str
    value: bool | str


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    """As plain values, and None where there is none. The keys that every kind has read best last."""
    fields = sorted(model.model_fields.items(), key=lambda item: item[0] in Entry.model_fields)
    return {name: None if field.is_required() else as_data(field.default) for name, field in fields}


def as_data(value: Any) -> Any:
    """Plain values, without those that are defaults. Validating them gives the same model again."""
    if isinstance(value, Model):
        given = {}
        for name, default in _defaults(type(value)).items():
            data = getattr(value, name, None)
            if data is not None and data != default and (data := as_data(data)) != default:
                given[name] = data
        return given
    if isinstance(value, dict):
        return {key: as_data(child) for key, child in value.items()}
    return [as_data(item) for item in value] if isinstance(value, list) else value


def models_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


@cache
def _nesting_fields(model: type[Model]) -> list[str]:
    return [name for name, field in model.model_fields.items() if any(models_in(field.annotation))]


def nested_in(model: Model) -> Iterator[tuple[str, Model]]:
    """The fields whose value is a model."""
    for name in _nesting_fields(type(model)):
        if isinstance(value := getattr(model, name, None), Model):
            yield name, value


def secrets_of(model: Model) -> Iterator[Secret]:
    for _, value in nested_in(model):
        if isinstance(value, Secret):
            yield value
        else:
            yield from secrets_of(value)
