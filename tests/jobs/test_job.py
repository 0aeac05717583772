"""A command as a job that a front end watches and cancels."""

import threading
from pathlib import Path

import pytest

import unshuffle
from unshuffle._runtime.context import Cancelled, Context, Labels, Note, Progress
from unshuffle.jobs.job import Job


def test_a_job_tells_its_listener_what_happens(run, cohort):
    events = []
    found = Job("discover", {"data": cohort}, "out").run(Context((events.append,)))
    steps = [event.step for event in events if isinstance(event, Progress)]
    assert (steps[0], steps[-1]) == ("Preparing the data", "Writing the report")
    assert [event.text for event in events if isinstance(event, Note)] == found.steps
    (labels,) = [event.samples for event in events if isinstance(event, Labels)]
    assert labels["group"].equals(unshuffle.load("out").labels)


def test_a_job_can_be_cancelled_from_another_thread_and_then_resumes(run, cohort):
    def cancel_while_clustering(event):
        if event == Progress("Clustering at each k", 1, 6):
            canceller = threading.Thread(target=context.cancel)
            canceller.start()
            canceller.join()

    context = Context((cancel_while_clustering,))
    job = Job("discover", {"data": cohort}, "out")
    with pytest.raises(Cancelled):
        job.run(context)
    assert not Path("out").exists()

    events = []
    assert job.run(Context((events.append,))).k == 2
    assert any(event.text.startswith("Resuming") for event in events if isinstance(event, Note))
