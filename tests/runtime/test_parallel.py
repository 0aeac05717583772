"""Tasks on threads."""

import pytest
from hypothesis import given, strategies as st

from unshuffle._runtime.context import Cancelled, Context
from unshuffle._runtime.parallel import parallel_map


@given(st.integers(0, 20), st.integers(1, 4))
def test_parallel_map_keeps_the_order_and_runs_each_task_once(count, jobs):
    ran = []
    assert list(parallel_map(lambda i: ran.append(i) or -i, range(count), jobs)) == [
        -i for i in range(count)
    ]
    assert sorted(ran) == list(range(count))


def test_parallel_map_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda i: 1 / (i - 5), range(10), 3))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cancelling_reaches_the_tasks_inside_a_fit(n_jobs):
    context = Context()
    done = []
    with context.active(), pytest.raises(Cancelled):
        list(parallel_map(lambda task: (done.append(task), context.cancel()), range(50), n_jobs))
    assert len(done) <= n_jobs
