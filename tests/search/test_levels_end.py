"""The division of groups at their inner gaps comes to an end."""

from types import SimpleNamespace

import numpy as np

from unshuffle.search import levels


def test_a_piece_that_rejoins_its_parent_is_not_split_off_again(monkeypatch):
    labels = np.repeat([0, 1], 10)
    subset = SimpleNamespace(
        some=lambda members: members,
        wide=SimpleNamespace(directions=np.eye(2)[labels]),
    )
    divided = []

    def first_two_apart(subset, labels, members):
        divided.append(members)
        assert len(divided) < 20
        return (members < 2).astype(int)

    monkeypatch.setattr(levels, "find_parts", lambda subsets: None)
    monkeypatch.setattr(levels, "_distinct_parts", first_two_apart)
    monkeypatch.setattr(levels, "_strayed", lambda subset, labels, parents, pieces: pieces[1:])
    level = levels.with_inner_parts(subset, levels.Level(labels, np.arange(2)))
    np.testing.assert_array_equal(level.labels, labels)
