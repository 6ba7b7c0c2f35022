from docs.generate.example import example_plan, picture
from docs.generate.pages import ROOT, pages

plan = example_plan(ROOT / "manifests")
for path, text in (pages(plan) | {ROOT / "docs/plan.svg": picture(plan)}).items():
    path.write_text(text, encoding="utf-8")
