"""The figures and the page."""

from unshuffle.report._render import figure, figure_names, notebook_view, render_report

__all__ = ["figure", "figure_names", "notebook_view", "render_report"]
