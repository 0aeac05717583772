"""The composition of a class's docstring from those of its bases."""

import subprocess
import sys
from dataclasses import dataclass
from inspect import cleandoc

from sklearn.base import BaseEstimator

from unshuffle._core.docstrings import documented


@dataclass
class Base(BaseEstimator):
    """The base.

    Parameters
    ----------
    size : int, default=1
        How large.

        A second paragraph.
    colour : str, default="red"
        Any colour.

    Attributes
    ----------
    labels_ : ndarray
        The clusters.

    References
    ----------
    Not inherited.
    """

    size: int = 1
    colour: str = "red"


def test_entries_are_merged_in_the_order_of_the_signature():
    @documented
    @dataclass
    class Child(Base):
        """The child.

        Parameters
        ----------
        depth : int, default=3
            How deep.
        colour : str, default="red"
            Only red.
        size : int, default=2

        Attributes
        ----------
        tree_ : ndarray
            The splits.

        Examples
        --------
        >>> 1
        1
        """

        size: int = 2
        depth: int = 3

    assert Child.__doc__ == cleandoc(
        """The child.

        Parameters
        ----------
        size : int, default=2
            How large.

            A second paragraph.
        colour : str, default="red"
            Only red.
        depth : int, default=3
            How deep.

        Attributes
        ----------
        labels_ : ndarray
            The clusters.
        tree_ : ndarray
            The splits.

        Examples
        --------
        >>> 1
        1
        """
    )


def test_a_parameter_that_the_class_does_not_take_is_left_out():
    @documented
    class Fixed(Base):
        """Always red."""

        def __init__(self, size=1):
            super().__init__(size)

    assert "size : int" in Fixed.__doc__
    assert "colour" not in Fixed.__doc__


def test_python_may_strip_the_docstrings():
    code = """
from dataclasses import dataclass
from unshuffle._core.docstrings import documented

class Plain:
    "Stripped."

@dataclass
class Generated:
    "Stripped."
    size: int = 1

print(documented(Plain).__doc__, documented(Generated)().size)
"""
    printed = subprocess.check_output([sys.executable, "-OO", "-c", code], text=True)
    assert printed.split() == ["None", "1"]
