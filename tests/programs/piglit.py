#!/usr/bin/env python3
"""Fails if a piglit test or subtest that passes natively does not pass under clsplit."""

import json
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Machine, option_parser, skip

GROUPS = ("api", "program", "generated")


def tests_in(piglit, group):
    """Names and commands. The three groups together are piglit's OpenCL profile."""
    tester = piglit / "bin/cl-program-tester"
    if group == "api":
        return {path.name: [path] for path in piglit.glob("bin/cl-*") if path != tester}
    folder = piglit / ("tests/cl/program" if group == "program" else "generated_tests/cl")
    files = [path for path in folder.rglob("*") if path.suffix in (".cl", ".program_test")]
    return {str(path.relative_to(piglit)): [tester, path] for path in files}


def verdicts_of(outcome):
    """The verdict of each subtest, and under "" that of the whole test."""
    verdicts = {"": "timeout" if outcome.status is None else "crash"}
    for line in re.findall(r"^PIGLIT: (\{.*\})\s*$", outcome.out, re.MULTILINE):
        # piglit does not escape the names of subtests, so the line is not always JSON.
        if found := re.fullmatch(r'\{"subtest": \{"(.*)" ?: "(\w+)" ?\} ?\}', line):
            verdicts[found[1]] = found[2]
        elif (found := re.search(r'"result": "(\w+)"', line)) and outcome.status in (0, 1):
            verdicts[""] = found[1]
    return verdicts


def passes(verdicts):
    return {name for name, verdict in verdicts.items() if verdict == "pass"}


def tally(results):
    counts = Counter(verdicts[""] for verdicts in results)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def parse_options():
    parser = option_parser(__doc__)
    parser.add_argument("group", choices=(*GROUPS, "all"),
                        help="api: the tests that are programs of their own; program: the "
                             "kernels under tests/; generated: those under generated_tests/")
    parser.add_argument("--piglit", type=Path, default=next(Path("/usr/lib").glob("*/piglit"), None),
                        help="the folder that holds bin/, lib/ and tests/ (default: %(default)s)")
    parser.add_argument("--match", default="", metavar="REGEX", help="only tests so named")
    parser.add_argument("--jobs", "-j", type=int, default=1)
    parser.add_argument("--baseline", type=Path, metavar="FILE",
                        help="keep native verdicts here, and reuse those that it holds")
    parser.add_argument("--quick", action="store_true",
                        help="run a test natively only if it does not wholly pass under clsplit")
    return parser.parse_args()


def main():
    options = parse_options()
    if options.piglit is None:
        skip("piglit is not installed")
    piglit = options.piglit.resolve()
    groups = GROUPS if options.group == "all" else [options.group]
    tests = {name: command for group in groups for name, command in tests_in(piglit, group).items()
             if re.search(options.match, name)}
    libraries = filter(None, [str(piglit / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    variables = {"LD_LIBRARY_PATH": os.pathsep.join(libraries), "PIGLIT_SOURCE_DIR": str(piglit)}

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        machine = Machine(options, folder)

        def run_all(names, flags):
            def run(name):
                return machine.run(tests[name], flags, cwd=piglit, variables=variables)
            return zip(names, pool.map(run, names))

        kept = options.baseline and options.baseline.exists()
        native = json.loads(options.baseline.read_text()) if kept else {}

        def learn_native(names):
            for name, outcome in run_all(sorted(names - native.keys()), None):
                native[name] = verdicts_of(outcome)
            if options.baseline:
                options.baseline.write_text(json.dumps(native))

        at_stake = sorted(tests)
        if not options.quick:
            learn_native(tests.keys())
            print(f"native: {tally(native[name] for name in tests)}", flush=True)
            at_stake = [name for name in at_stake if passes(native[name])]

        losses = 0
        for flags in machine.flag_sets:
            outcomes = dict(run_all(at_stake, flags))
            results = {name: verdicts_of(outcome) for name, outcome in outcomes.items()}
            doubtful = {name for name in results if passes(results[name]) != results[name].keys()}
            learn_native(doubtful)
            for name in at_stake:
                if lost := passes(native.get(name, {})) - passes(results[name]):
                    losses += 1
                    print(f"LOST {name} {sorted(lost - {''})}: {outcomes[name]}", flush=True)
            print(f"clsplit run {flags}: {tally(results.values())}{machine.take_cuts()}", flush=True)
            if not losses and not any(map(passes, results.values())):
                sys.exit("no test passes, so there is nothing to compare")
    print(f"{losses} lost")
    return 1 if losses else 0


if __name__ == "__main__":
    sys.exit(main())
