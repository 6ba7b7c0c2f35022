from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def plan(
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    only: o.Only = None,
    detailed_exitcode: o.Detailed = False,
    policy: o.Policy = None,
    trust: o.Trust = None,
    as_json: o.Json = False,
    out_dir: o.OutDir = o.OUT_DIR,
    verbose: o.Verbose = False,
) -> None:
    """Show what apply would change, and save that plan. Writes nothing to the instance."""
    with (
        reporting(as_json, verbose) as out,
        out.connect(manifests, env, var, out_dir, policy=policy, trust=trust) as stack,
    ):
        out.data |= {"summary": {"create": 0, "update": 0, "delete": 0}, "changes": []}
        made = stack.plan(only=only or ())
        out.saved(made)
        out.code = 2 if detailed_exitcode and (made.changes or any(wait.code for wait in made.waits)) else 0
