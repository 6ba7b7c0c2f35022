"""The format of a manifest file: a section for each kind."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, create_model

from a2a_iac.addresses import key_of
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.kind import Section
from a2a_iac.kit.spec import Entry, Model, Setting
from a2a_iac.kit.values import Name

BY_SECTION = {each.section: each for each in SECTIONS.values()}


class Header(Model):
    version: Literal[1] = Field(1, description="The format's version. It may be repeated in each file.")
    stack: Name = Field(description="Who owns the records, and the seed of their ids. Declared once.")


def _field(section: Section[Any]) -> Any:
    if section.fixed_keys:
        return section.fixed_keys, Field(section.fixed_keys.model_construct(), description=section.about)
    return dict[str, section.spec], Field({}, description=section.about)  # type: ignore[name-defined]


class Shared(Header):
    vars: dict[str, Any] = Field({}, description="Variables for templates. An environment's and --var win.")
    defaults: dict[str, Any] = Field(
        {}, description="By section, the keys to merge under each of its entries."
    )


Stack = create_model("Stack", __base__=Shared, **{name: _field(each) for name, each in BY_SECTION.items()})


def section_for(word: str) -> str:
    """The section that a word means if it is a kind's name, for a did-you-mean."""
    return SECTIONS[word].section if word in SECTIONS else word.lower()


def stack_of(name: str, entries: Mapping[str, Entry]) -> Header:
    """The entries in their sections. Those that are only implied are left out."""
    sections: dict[str, Any] = {section: {} for section in BY_SECTION}
    for address, entry in entries.items():
        value = entry.value if isinstance(entry, Setting) else entry
        sections[SECTIONS[entry.kind].section][key_of(address)] = value
    for section, each in BY_SECTION.items():
        if each.fixed_keys:
            sections[section] = each.fixed_keys.model_construct(**sections[section])
    return Stack.model_construct(stack=name, **sections)
