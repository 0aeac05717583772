"""One figure for a paper, two columns wide: consensus, samples, survival and markers."""

from unshuffle.discovery import Discovery
from unshuffle.discovery.figure_choices import choices
from unshuffle.report._canvas import Canvas, Text
from unshuffle.report._curves import kaplan_meier
from unshuffle.report._evidence_figures import add_consensus, consensus_bar
from unshuffle.report._group_figures import marker_heatmap, plane
from unshuffle.report._grouping import Grouping, grouping
from unshuffle.report._keys import Entry, key, titled_keys
from unshuffle.report._scatter import points
from unshuffle.report._style import WIDTH

_MOST_ROWS = 32
_HEADING = 0.17  # inches


def paper(found: Discovery) -> Canvas:
    # The curves are those of the result's own groups, and not of another level.
    with_survival = len(found.survival) > 0 and "level" not in choices(found)
    side = 1.65 if with_survival else 2.5
    remark = "" if found.k > 1 else ", but no groups"
    heading = Text(0.25, 0.1, f"Consensus at k = {found.best_k}{remark}")
    consensus = Canvas(side + 0.65, _HEADING, [heading])
    groups = add_consensus(consensus, found, [], 0.05, side)
    consensus.place(consensus_bar(), side + 0.11, consensus.height - 1.05)

    coordinates, scaled = plane(found)
    samples = Canvas(2.3 if with_survival else WIDTH - consensus.width - 0.05)
    plot, title, entries = points(found, coordinates, samples.width, side + 0.55, scaled=scaled)
    samples.place(plot, 0, _HEADING - 0.02)
    panels = [consensus, samples]
    if with_survival:
        room = WIDTH - consensus.width - samples.width
        panels.append(kaplan_meier(found, found.survival["endpoint"].iloc[0], room, side + 0.12))

    canvas = Canvas()
    left = 0.0
    for letter, panel in zip("abc", panels, strict=False):
        canvas.add(_letter(letter, left, 0))
        canvas.place(panel, left, 0)
        left += panel.width
    if title:
        keys = [("Group", groups)] * bool(groups) + [(title, entries)]
        canvas.append(titled_keys(keys, 1.0, WIDTH))
    else:
        if groups and found.names:  # the band has numbers, where it has no room for a name
            entries = _numbered(entries, grouping(found))
        canvas.place(key(entries, WIDTH - 0.1), 0.05, canvas.height)
    if found.k > 1 or not found.chosen_values.empty:
        top = canvas.height + 0.1
        canvas.add(_letter("abcd"[len(panels)], 0, top))
        canvas.place(marker_heatmap(found, _MOST_ROWS, alone=False), 0, top + _HEADING)
    return canvas


def _numbered(entries: list[Entry], groups: Grouping) -> list[Entry]:
    """The first entries are those of the groups."""
    numbered = list(entries)
    for place, (mark, name) in enumerate(zip(groups.marks, groups.given, strict=True)):
        if name and entries[place].label.startswith(name):
            numbered[place] = entries[place]._replace(label=f"{mark}: {entries[place].label}")
    return numbered


def _letter(letter: str, left: float, top: float) -> Text:
    return Text(left + 0.03, top + 0.09, letter, 10, bold=True)
