"""The figures and the page."""

from unshuffle.report._page import render_report

__all__ = ["render_report"]
