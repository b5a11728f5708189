#!/usr/bin/env python3
"""Measures clsplit beside the native driver, and prints Markdown tables with each target.

Rows are named TABLE/ROW. Name tables, rows or patterns such as 'shares/1ms-*'; with none, all but
the slow rows run. A row brings its native baseline with it. See docs/benchmarks.md.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from driver import plot, tables
from driver.child import Failure
from driver.rig import Rig
from driver.scenarios import TABLES


def positive(text):
    value = float(text)
    if not 0 < value < float("inf"):
        raise argparse.ArgumentTypeError("must be a number above 0")
    return value


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("rows", nargs="*", help="tables, rows or patterns; 'all' includes the slow rows")
    add("--list", action="store_true", help="name the chosen rows and run nothing")
    add("--bin", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin",
        help="the folder with clsplit and bench_* (build/bin)")
    add("--platform", default="", help="part of a platform's name (the first with a GPU)")
    add("--seconds", type=positive, default=2, help="the length of one measurement (2)")
    add("--slow-seconds", type=positive, default=60,
        help="the length of busy/minute and temperature/held (60)")
    add("--patience", type=positive, default=20,
        help="seconds that a program may be late before its row fails (20)")
    add("--budget", type=positive, help="start no row after this many seconds")
    add("--launch-ms", type=positive, default=135, help="the length of a long launch (135)")
    add("--frame-size", type=int, nargs=2, default=[1920, 1080], metavar=("WIDTH", "HEIGHT"))
    add("--hashcat", default=shutil.which("hashcat"), help="its path (from PATH)")
    add("--clpeak", default=shutil.which("clpeak"), help="its path (from PATH)")
    add("--calibration", type=Path, help="a file that keeps the calibration between runs")
    add("--json", type=Path, help="save every raw result here")
    add("--svg", type=Path, help="draw the desktop table's frame times here")
    add("--replay", type=Path, help="print and draw the results in this JSON file; run nothing")
    options = parser.parse_intermixed_args()
    try:
        options.chosen = tables.choose(TABLES, options.rows or (["all"] if options.replay else []))
    except KeyError as unknown:
        parser.error(f"no row is named {unknown}; `--list all` names them")
    return options


def measure(options, results):
    deadline = time.monotonic() + (options.budget or float("inf"))
    with tempfile.TemporaryDirectory() as scratch, Rig(options, Path(scratch)) as rig:
        for table, rows in options.chosen:
            printer = tables.Printer(table, results["rows"])
            for row in rows:
                late = time.monotonic() > deadline
                outcome = {"skipped": "out of time"} if late else rig.attempt(row.measure)
                results["rows"][row.name] = outcome
                results["calibration"] = rig.calibration
                printer.print_row(row)
                if options.json:
                    options.json.write_text(json.dumps(results))


def replay(options, results):
    for table, rows in options.chosen:
        printer = tables.Printer(table, results["rows"])
        for row in rows:
            if row.name in results["rows"]:
                printer.print_row(row)


def main():
    options = parse_options()
    if options.list:
        for _, rows in options.chosen:
            for row in rows:
                print(row.name, *["(slow)"] * row.slow)
        return 0
    if options.replay:
        results = json.loads(options.replay.read_text())
        replay(options, results)
    else:
        results = {"rows": {}, "calibration": {}}
        measure(options, results)
    print()
    if device := results["calibration"].get("device"):
        print("Device: {device}, {units} units, driver {driver}.".format(**device))
    if frames := results["calibration"].get("frames"):
        print("Frames: {renderer}.".format(**frames))
    if options.svg:
        options.svg.write_text(plot.frame_times(results["rows"]), encoding="utf-8")
    return int(any("failed" in outcome for outcome in results["rows"].values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError, json.JSONDecodeError) as error:
        sys.exit(f"bench.py: {error}")
