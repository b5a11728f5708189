"""The desktop table's frame times as an SVG: a panel for each setting, a bar for each frame."""

import math

from . import figures
from .child import Failure
from .scenarios.desktop import speed_alone

PANELS = [("desktop/native", "Native"), ("desktop/sleeping", "Sleeping between launches"),
          ("desktop/defaults", "clsplit")]
TICK_MS = 1000 / 60
SHOWN_SECONDS = 1.5
WIDTH, HEIGHT, GAP, LEFT, TOP = 240, 130, 20, 52, 58
ON_TIME, LATE, INK = "#2f81c4", "#d9622b", "#444"


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def _height_of(milliseconds, top_ms):
    return TOP + HEIGHT * (1 - min(milliseconds / top_ms, 1))


def _panel(left, title, result, native, top_ms):
    frames = figures.settled_frames(result["frames"])
    bars = {ON_TIME: "", LATE: ""}
    for start, length in frames:
        if (offset := start - frames[0][0]) < SHOWN_SECONDS:
            x = left + 1 + WIDTH * offset / SHOWN_SECONDS
            bar = f"M{x:.1f} {TOP + HEIGHT}V{_height_of(1000 * length, top_ms):.1f}"
            bars[LATE if 1000 * length > TICK_MS else ON_TIME] += bar
    summary = (f"{figures.frame_rate(result['frames']):.0f} fps; "
               f"the load alone runs at {speed_alone(result, native):.0%}")
    return [
        _text(left, 24, title, 'font-size="14" font-weight="bold"'),
        _text(left, 42, summary),
        *(f'<path d="{path}" stroke="{colour}" stroke-width="1.8"/>'
          for colour, path in bars.items() if path),
        f'<path d="M{left} {_height_of(TICK_MS, top_ms):.1f}h{WIDTH}" stroke="{INK}"'
        ' stroke-dasharray="4 3"/>',
        f'<path d="M{left} {TOP + HEIGHT}h{WIDTH}" stroke="{INK}"/>']


def frame_times(outcomes):
    results = {name: outcome["result"] for name, outcome in outcomes.items() if "result" in outcome}
    if "desktop/native" not in results:
        raise Failure("the plot needs the desktop table's results")
    panels = [(title, results[name]) for name, title in PANELS if name in results]
    slowest = max(1000 * figures.frame_p99(result["frames"]) for _, result in panels)
    top_ms = 10 * math.ceil(max(slowest, TICK_MS) / 10)
    width, height = LEFT + len(panels) * (WIDTH + GAP), TOP + HEIGHT + 34
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}">',
        "<title>Frame times beside a compute load</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>']
    for mark in (0, top_ms // 2, top_ms):
        y = _height_of(mark, top_ms) + 4
        parts.append(_text(LEFT - 8, y, f"{mark} ms", 'text-anchor="end"'))
    native = results["desktop/native"]
    for index, (title, result) in enumerate(panels):
        parts += _panel(LEFT + index * (WIDTH + GAP), title, result, native, top_ms)
    parts.append(_text(LEFT, height - 12, f"One bar a frame, over {SHOWN_SECONDS:g} s. "
                       "A frame above the dashed line misses its 60 Hz refresh."))
    return "\n".join([*parts, "</svg>\n"])
