from typing import Annotated

from typer import Option, echo


def schema(
    environment: Annotated[
        bool, Option("--environment", help="The schema of an environment file instead.")
    ] = False,
) -> None:
    """Print the manifests' JSON Schema."""
    from a2a_iac.manifest.schema import schema_text

    echo(schema_text(environment=environment), nl=False)
