from a2a_iac.cli import options as o
from a2a_iac.cli.output import reporting


def enable(
    name: o.Switchable,
    manifests: o.Manifests = o.MANIFESTS,
    env: o.Env = None,
    var: o.Vars = None,
    lock_timeout: o.LockTimeout = 0,
    change: o.Change = None,
    as_json: o.Json = False,
    out_dir: o.Unused = None,
    verbose: o.Verbose = False,
) -> None:
    """Lift a hold, and switch it on again if it is ready."""
    with reporting(as_json, verbose) as out, out.connect(manifests, env, var) as stack:
        done = out.result(stack.enable(name, lock_timeout=lock_timeout, change=change))
        if done.active:
            out.line(f'The {done.kind.replace("_", " ")} "{done.name}" is on.', "green")
        elif done.stack:
            out.line(f"The hold on {done.address} is lifted. It is off until an apply switches it on.")
