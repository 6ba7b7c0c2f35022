"""A field's `Column` is true: some row takes it, and its type survives every reader."""

from typing import Annotated

from a2a_iac.commands.instance import sign_in_to
from a2a_iac.commands.plan.make import make_plan
from a2a_iac.dialog import Dialog
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.build import Context, Facts
from a2a_iac.kit.markers import Column, fields_with, marked
from a2a_iac.kit.reading import View
from a2a_iac.kit.spec import Model, as_data, models_in
from a2a_iac.manifest.load import load_project
from a2a_iac.manifest.schema import _object
from tests.cli.test_conformance import samples


def columns_of(model):
    for name, column in fields_with(model, Column):
        yield column, f'{model.__name__}.{name}: no sample has a row for the part "{column.part}"'
    for info in model.model_fields.values():
        for inner in models_in(info.annotation):
            yield from columns_of(inner)


def test_each_column_names_a_part_that_is_built(site):
    """One sample is enough, since a part may be optional."""
    unbuilt = dict(each for section in SECTIONS.values() for each in columns_of(section.spec))
    assert unbuilt
    for _, sections in samples(site).values():
        site.declare(**sections)
        project = load_project(site.root, "dev")
        with sign_in_to(project.target, Dialog()) as instance:
            survey = make_plan(project, instance).survey
            context = Context(project.name, project.entries, instance.dictionary, survey, Facts())
        for address, entry in project.entries.items():
            for _, _, column in marked(entry, Column):
                row = survey.rows.get(context.build(address).id(column.part))
                if row and column.name in row.labels:
                    unbuilt.pop(column, None)
    assert not list(unbuilt.values())


class Sized(Model):
    size: Annotated[int, Column("note", "size")] = 3


def test_a_whole_number_has_a_schema_and_is_read_back_as_one():
    assert {"type": "integer"} in _object(Sized.model_json_schema())["properties"]["size"]["anyOf"]
    assert as_data(View(None, None).read(Sized, {"note": {"size": "5"}})) == {"size": 5}
