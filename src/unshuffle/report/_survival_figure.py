"""The Kaplan-Meier curves of each endpoint."""

from unshuffle.discovery import Result
from unshuffle.discovery.names import group_name
from unshuffle.report._canvas import Canvas
from unshuffle.report._curves import kaplan_meier
from unshuffle.report._keys import Entry, key
from unshuffle.report._style import WIDTH, colour


def survival(found: Result) -> Canvas:
    endpoints = found.survival["endpoint"].unique()[:4]
    width = WIDTH / 2 if len(endpoints) > 1 else 5.4
    canvas = Canvas()
    top = 0.0
    for place, endpoint in enumerate(endpoints):
        top = top if place % 2 else canvas.height
        canvas.place(kaplan_meier(found, endpoint, width, 2.3), width * (place % 2), top)
    entries = [Entry(group_name(found, g), colour(g, found)) for g in range(1, found.k + 1)]
    canvas.place(key(entries, WIDTH - 0.6), 0.6, canvas.height)
    return canvas
