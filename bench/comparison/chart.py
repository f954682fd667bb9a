"""The results as an SVG chart, with a panel of bars for each workload."""

from collections.abc import Iterator, Mapping
from html import escape

from lineup import BARE_LOOP, LOCAL, MILLSTREAM, ONE_CORE, WORKLOADS
from results import Race, finishers
from tables import figure

PANEL, NAMES, BARS, ROW = 450, 160, 205, 20
COLOURS = {
    LOCAL: "#8fbbea",
    MILLSTREAM: "#0b62c4",
    ONE_CORE: "#8fbbea",
    BARE_LOOP: "#d5d9de",
}
PEER_COLOUR = "#7b8591"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(title: str, race: Race, left: int, top: int) -> Iterator[str]:
    yield text(left + 14, top, title, 'font-weight="bold" font-size="14"')
    names = finishers(race)
    scale = BARS / race[names[0]].rate()
    for place, name in enumerate(names, start=1):
        x, y, rate = left + NAMES, top + place * ROW, race[name].rate()
        weight = 'font-weight="bold"' if name == MILLSTREAM else ""
        yield text(x - 8, y, name, f'text-anchor="end" {weight}')
        yield (
            f'<rect x="{x}" y="{y - 11}" width="{rate * scale:.1f}" height="14"'
            f' fill="{COLOURS.get(name, PEER_COLOUR)}"/>'
        )
        yield text(x + rate * scale + 6, y, figure(rate), weight)


def chart(races: Mapping[str, Race]) -> str:
    parts = [
        text(14, 24, "Samples a second on two cores. Each panel has its own scale.")
    ]
    workloads, top = list(races), 56
    for first in range(0, len(workloads), 2):
        pair = workloads[first : first + 2]
        for column, name in enumerate(pair):
            parts += panel(WORKLOADS[name].title, races[name], column * PANEL, top)
        top += ROW * (2 + max(len(finishers(races[name])) for name in pair))
    size = f'width="{2 * PANEL}" height="{top - ROW}"'
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {2 * PANEL} {top - ROW}"'
                ' font-family="sans-serif" font-size="12" fill="#1f2328">'
            ),
            f'<rect {size} fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
