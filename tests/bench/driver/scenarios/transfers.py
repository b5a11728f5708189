"""Transfers on a second queue while the first computes."""

from ..rig import DEFAULTS, NATIVE, clsplit
from ..tables import Row, Table, cell, percent


def _row(name, setting, least=90):
    def measure(rig):
        work = rig.work(rig.options.launch_ms)
        return rig.opencl(setting, "overlap", megabytes=32, **work).last_report()

    def cells(result, native):
        return [cell(result["transfers_alone"] / 1e9, " GB/s"),
                cell(result["transfers_together"] / 1e9, " GB/s"),
                percent(result["transfers_together"] / native["transfers_together"], least=least),
                percent(result["compute_alone"] / result["compute_together"])]

    return Row(f"overlap/{name}", measure, cells, ("overlap/native",))


OVERLAP = Table(
    "Transfers beside compute",
    ["Transfers alone", "Beside compute", "Against native", "Compute speed kept"],
    [_row("native", NATIVE, least=None), _row("defaults", DEFAULTS),
     _row("time-50", clsplit("--time", "50%"))])
