"""Measures Tarn against its targets. Exits with 1 if one is missed or an answer is wrong."""

import argparse
import importlib
import sys
import traceback
from pathlib import Path

from bench.harness import page
from bench.harness.run import PARTS, Bench
from tests.bed.services import open_services


def discover_parts():
    for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
        importlib.import_module(f"bench.{path.stem}")


def summary(name):
    return (PARTS[name].__doc__ or "").partition("\n")[0]


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:<22}{summary(name)}" for name in PARTS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="PART", help="default: all of them")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds (default: 3)")
    parser.add_argument(
        "--page",
        action="store_true",
        help="put the figures in docs/performance.md (a full run does)",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in PARTS]:
        parser.error(f"no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main():
    discover_parts()
    arguments = parse_arguments()
    with open_services() as services:
        bench = Bench(services, arguments.rounds)
        for name in arguments.names or PARTS:
            print(f"\n== {name}: {summary(name)}", flush=True)
            bench.part = name
            try:
                PARTS[name](bench)
            except Exception:
                traceback.print_exc()
                bench.failed_parts.append(name)
    print(
        "\n== Summary", *bench.figures, *(f"FAIL {name}" for name in bench.failed_parts), sep="\n"
    )
    if arguments.page or not arguments.names:
        page.write([figure for figure in bench.figures if figure.part not in bench.failed_parts])
    return 0 if all(figure.met for figure in bench.figures) and not bench.failed_parts else 1


sys.exit(main())
