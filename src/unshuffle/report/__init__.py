"""The figures and the page."""

from unshuffle.report._page import write_report

__all__ = ["write_report"]
