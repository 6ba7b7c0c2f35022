from copy import copy
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, create_model, model_validator

from a2a_iac.kinds.credentials import OTHER_AUTH, TYPES
from a2a_iac.kit.markers import Unique
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import Flag, Mistake, Name, one_of


def _keys_of_every_type() -> dict[str, Any]:
    """Each with its markers, and none required: which of them an entry needs depends on its `type`."""
    names = tuple(sorted(TYPES))
    choice: Any = Annotated[Literal[names], one_of(*names)]
    keys: dict[str, Any] = {"type": (choice | None, Field(None, description="The kind of credential."))}
    for each in TYPES.values():
        for name, info in each.spec.model_fields.items():
            annotation: Any = Annotated[info.annotation, *info.metadata, None]
            default = None if info.is_required() else copy(info.default)
            keys.setdefault(
                name, (annotation, Field(default, description=f"`{each.name}`: {info.description}"))
            )
    return keys


_KEYS = _keys_of_every_type()
if TYPE_CHECKING:

    class _Typed(Entry): ...

else:
    _Typed = create_model("Typed", __base__=Entry, **_KEYS)


class SharedCredential(_Typed):
    """A credential that is stored once, for every alias that names it as its `auth`."""

    kind = "credential"

    name: Annotated[Name | None, Unique("name")] = Field(
        None, description="Its name on the instance. Default: the key."
    )
    existing: Flag = Field(False, description="Someone else's credential: looked up by name, never written.")

    @property
    def auth(self) -> Any:
        """As an alias would have it inline."""
        if self.existing or not (kind := TYPES.get(vars(self)["type"])):
            return OTHER_AUTH
        return kind.spec.model_construct(**self._given())

    def _given(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in _KEYS and key in self.model_fields_set}

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        given = self._given()
        if self.existing:
            for key in (*given, "adopt", "extra"):
                if getattr(self, key):
                    hint = "Remove it, or `existing` to manage the credential."
                    raise Mistake("is not for an existing credential, which is never written.", hint, (key,))
            return self
        if not given.get("type"):
            raise Mistake("needs a `type`.", f"Add one of {', '.join(sorted(TYPES))}, or `existing: true`.")
        spec = TYPES[given["type"]].spec
        for key in sorted(given.keys() - spec.model_fields.keys()):
            raise Mistake(f"is not a key of {given['type']}.", f"Use {', '.join(spec.model_fields)}.", (key,))
        spec.model_validate(given)
        return self
