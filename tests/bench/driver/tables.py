"""Tables of rows: choosing them by name, judging figures against targets, printing Markdown."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Callable


@dataclass
class Row:
    name: str
    measure: Callable  # of a Rig; returns what JSON can hold
    cells: Callable  # of that result, then the result of each baseline
    baselines: tuple = ()  # names of rows in this table: itself, or earlier ones
    slow: bool = False


@dataclass
class Table:
    title: str
    columns: list
    rows: list


def cell(value, unit="", digits=1, least=None, most=None):
    """A figure, and its target and verdict if it has a bound. None is a thing that never came."""
    text = "never" if value is None else f"{value:.{digits}f}{unit}"
    if least is None and most is None:
        return text
    if most is None:
        target = f"≥ {least:g}"
    elif least is None:
        target = f"≤ {most:g}"
    else:
        target = f"= {least:g}" if least == most else f"{least:g} to {most:g}"
    met = (value is not None and (least is None or round(value, digits) >= least)
           and (most is None or round(value, digits) <= most))
    return f"{text} ({target}: {'met' if met else '**missed**'})"


def percent(fraction, **bounds):
    return cell(100 * fraction, "%", **bounds)


def choose(tables, patterns):
    """Each table that has a chosen row, with those rows and their baselines, in table order."""
    rows = [row for table in tables for row in table.rows]
    wanted = [] if patterns else [row for row in rows if not row.slow]
    for pattern in patterns:
        matches = [row for row in rows if pattern == "all" or fnmatchcase(row.name, pattern)
                   or (row.name.startswith(pattern + "/") and not row.slow)]
        matches = matches or [row for row in rows if row.name.startswith(pattern + "/")]
        if not matches:
            raise KeyError(pattern)
        wanted += matches
    names = {name for row in wanted for name in (row.name, *row.baselines)}
    chosen = [(table, [row for row in table.rows if row.name in names]) for table in tables]
    return [(table, rows) for table, rows in chosen if rows]


def _print_line(cells):
    texts = (" ".join(text.split()).replace("|", "\\|") for text in cells)
    print("|", " | ".join(texts), "|", flush=True)


class Printer:
    def __init__(self, table, outcomes):
        self._table = table
        self._outcomes = outcomes
        self._begun = False

    def print_row(self, row):
        columns = self._table.columns
        if not self._begun:
            print(f"\n### {self._table.title}\n")
            _print_line(["Row", *columns])
            _print_line(["---"] * (len(columns) + 1))
            self._begun = True
        cells = self._cells(row)
        _print_line([row.name, *cells, *[""] * (len(columns) - len(cells))])

    def _cells(self, row):
        outcome = self._outcomes[row.name]
        if "failed" in outcome:
            return [f"**failed**: {outcome['failed']}"]
        if "skipped" in outcome:
            return [f"skipped: {outcome['skipped']}"]
        for name in row.baselines:
            if "result" not in self._outcomes[name]:
                return [f"measured, but {name} was not"]
        baselines = (self._outcomes[name]["result"] for name in row.baselines)
        try:
            return row.cells(outcome["result"], *baselines)
        except (ArithmeticError, LookupError, ValueError) as error:
            return [f"measured, but too little to judge: {error!r}"]
