"""The files that a plan leaves in the output directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from a2a_iac.findings import Refusal
from a2a_iac.report import github
from a2a_iac.report.document import Plan
from a2a_iac.report.templating import template


@contextmanager
def replacing(out_dir: Path, environment: str | None) -> Iterator[None]:
    """Around planning: a plan that fails leaves its errors as the comment, and no older plan behind."""
    for suffix in ("plan.json", "plan.md", "plan.html") if environment else ():
        (out_dir / f"{environment}.{suffix}").unlink(missing_ok=True)
    try:
        yield
    except Refusal as refusal:
        if environment:
            from a2a_iac.report import markdown

            (out_dir / f"{environment}.acls.xml").unlink(missing_ok=True)
            _comment(out_dir, environment, markdown.render_refusal(environment, refusal))
        raise


def prepare() -> None:
    """Load and compile what saving needs in the background, while the instance is being waited for."""
    from a2a_iac.report import saved

    Thread(target=lambda: (template("plan.md.j2"), template("plan.html.j2"), saved.adapter())).start()


def save(out_dir: Path, plan: Plan) -> Path:
    from a2a_iac.report import html, markdown, saved

    _comment(out_dir, plan.environment, markdown.render(plan))
    with (out_dir / f"{plan.environment}.plan.html").open("w", encoding="utf-8") as page:
        page.writelines(html.pieces(plan))
    path = out_dir / f"{plan.environment}.plan.json"
    saved.write(path, plan)
    return path


def _comment(out_dir: Path, environment: str, text: str) -> None:
    out_dir.mkdir(parents=True, exist_ok=True)
    (out_dir / f"{environment}.plan.md").write_text(text, encoding="utf-8")
    github.summarise(text)
