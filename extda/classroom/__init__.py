"""What the book's notebooks use in class: exercises that check themselves, and live demos."""

from extda.classroom.checking import check
from extda.classroom.demos import slider

__all__ = ["check", "slider"]
