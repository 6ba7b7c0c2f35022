"""`python -m bench SUITE`. Tables go to stdout, and each run's time to stderr as it ends."""

import compileall
import sys
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

import a2a_iac
from bench.commands import GROUPS, commands
from bench.compare import compare
from bench.measure import Failure
from bench.serve import serve
from bench.shapes import SHAPES, shapes
from bench.skills import skills
from bench.slow import slow

_REPEAT = "the most runs of which a median is taken; slow work gets fewer"


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m bench")
    suites = parser.add_subparsers(required=True, metavar="SUITE")

    def suite(run: Callable[..., None]) -> Callable[..., object]:
        added = suites.add_parser(
            run.__name__, help=run.__doc__, formatter_class=ArgumentDefaultsHelpFormatter
        )
        added.set_defaults(run=run)
        return added.add_argument

    option = suite(compare)
    option("--sizes", type=_count, nargs="+", default=[1, 10, 100, 1000], help="OpenTofu stops at 100 agents")
    option("--alone", action="store_true", help="skip OpenTofu")
    option("--tofu", type=Path, default=Path(".tools/tofu"), help="the conda prefix that holds OpenTofu")
    option("--repeat", type=_count, default=5, help=_REPEAT)
    option("--quick", action="store_true", help="do not time a first apply of over 100 agents")

    option = suite(commands)
    option("--sizes", type=_count, nargs="+", default=[1, 1000], help="numbers of agents")
    option(
        "--only", choices=GROUPS, nargs="+", default=GROUPS, help="`promote` and `destroy` are the slow ones"
    )

    option = suite(shapes)
    option("--sizes", type=_count, nargs="+", default=[1, 1000], help="numbers of agents")
    option("--only", choices=SHAPES, nargs="+", default=SHAPES, help="which shapes")
    option("--quick", action="store_true", help="the first apply runs with no delays: only its memory counts")
    option("--repeat", type=_count, default=5, help=_REPEAT)

    option = suite(skills)
    option("--sizes", type=_count, nargs="+", default=[200, 2000], help="numbers of skills")

    option = suite(slow)
    option("--agents", type=_count, default=12, help="fewer finish sooner, but may not outlast one lease")

    option = suite(serve)
    option("--agents", type=_count, default=100, help="how many")
    option("--applied", action="store_true", help="apply the manifests first")
    option("--shape", choices=SHAPES, default=SHAPES[0], help="as in the suite `shapes`")
    return parser


def main() -> None:
    options = vars(_parser().parse_args())
    # As installing does. Under PYTHONDONTWRITEBYTECODE, every run would otherwise compile a checkout anew.
    compileall.compile_dir(Path(a2a_iac.__file__).parent, quiet=1)
    try:
        options.pop("run")(**options)
    except Failure as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
