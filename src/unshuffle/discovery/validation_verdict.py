"""Which groups replicate in an outside cohort, in plain words."""

from typing import Any

from unshuffle._core.wording import counted, listed, p_text
from unshuffle.discovery.names import called
from unshuffle.prediction.replication import ABSENT, NOT_DISTINCT, OTHER_MARKERS, REPLICATES

# What is said of one group, and of several.
_STATUSES = {
    NOT_DISTINCT: (
        "has its markers, but lies no more apart than in data without groups",
        "have their markers, but lie no more apart than in data without groups",
    ),
    OTHER_MARKERS: ("does not show its markers", "do not show their markers"),
    ABSENT: ("is absent", "are absent"),
}
_SMALL = 20  # samples


def validation_verdict(found: Any) -> str:
    sentences = [_answer(found), *_others(found), _placement(found)]
    if not found.replicated and len(found.samples) < _SMALL:
        sentences.append("So few samples may fail to show groups that are real.")
    if (layer := found.settings.get("by_layer")) and len(found.replicated) < found.k:
        sentences.append(f"Groups that differ only in other layers than {layer} cannot replicate.")
    if names := found.confounders:
        quoted = listed([f"'{name}'" for name in names], 3)
        sentences.append(f"But here the groups follow {quoted}, which is technical.")
    return " ".join(sentences)


def _groups(found: Any, numbers: list[int], of_one: str, of_several: str) -> str:
    if len(numbers) == (k := found.k):
        return f"{'Both' if k == 2 else f'All {k}'} groups {of_several}"
    if len(numbers) == 1:
        return f"Group {called(found, numbers[0])} {of_one}"
    return f"Groups {listed([called(found, number) for number in numbers], 8)} {of_several}"


def _answer(found: Any) -> str:
    cohort = f"in the {counted(len(found.samples), 'new sample')}"
    if layer := found.settings.get("by_layer"):
        cohort += f", by the layer {layer}"
    if not found.replicated:
        return f"No group replicates {cohort}."
    table = found.replication
    largest = p_text(table["q_value"][table["status"] == REPLICATES].max())
    which = _groups(found, found.replicated, "replicates", "replicate")
    return f"{which} {cohort} (corrected {largest}{' or less' * (len(found.replicated) > 1)})."


def _others(found: Any) -> list[str]:
    if found.settings["placed_by"] != "markers":
        return []
    status = found.replication["status"]
    return [
        f"{_groups(found, numbers, *words)}."
        for name, words in _STATUSES.items()
        if (numbers := status.index[status == name].tolist())
    ]


def _placement(found: Any) -> str:
    sizes = found.sizes
    if found.settings["placed_by"] is None:
        return (
            "The markers do not divide them, so none was placed. They may be of another kind, or "
            "all of one group."
        )
    if found.settings["placed_by"] == "levels":
        return (
            f"By the levels of their features, {sizes.max():,} of them are most like group "
            f"{called(found, sizes.idxmax())}. A cohort of one group cannot show that it differs "
            "from the others."
        )
    parts = [f"{size:,} in group {called(found, g)}" for g, size in sizes[sizes > 0].items()]
    return f"There are {listed(parts, 8)}." if len(parts) <= 8 else "replication.csv has the sizes."
