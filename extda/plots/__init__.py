"""The book's figures. Each plot draws on the Axes ``ax``, or on a new one, and returns it."""

from extda.plots.bounds import plot_bounds
from extda.plots.data import plot_domains, plot_plan
from extda.plots.fits import plot_convergence, plot_decision_boundary
from extda.plots.style import PALETTE, use_book_style

__all__ = [
    "PALETTE",
    "plot_bounds",
    "plot_convergence",
    "plot_decision_boundary",
    "plot_domains",
    "plot_plan",
    "use_book_style",
]
