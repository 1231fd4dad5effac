"""Watching a study, and cancelling it."""

import pytest
from from_r import PATIENTS

import nomokit as nk


class Cancelling:
    def __init__(self, after):
        self.after, self.seen = after, []

    def progress(self, stage, done, total):
        self.seen.append((stage, done, total))

    def cancelled(self):
        return len(self.seen) >= self.after


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_function_hears_every_stage_to_its_end(jobs):
    watcher = Cancelling(0)
    nk.develop(PATIENTS, "y ~ age", bootstrap=40, jobs=jobs, progress=watcher.progress)
    assert [stage for stage, *_ in watcher.seen[:2]] == ["Reading", "Fitting"]
    done = [done for _, done, total in watcher.seen if total == 40]
    assert done == sorted(done)
    assert done[-1] == 40


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("after", [1, 2, 4])
def test_a_cancelled_study_stops_once_the_work_under_way_is_done(after, jobs):
    monitor = Cancelling(after)
    with pytest.raises(nk.CancelledError):
        nk.develop(PATIENTS, "y ~ age + stage", bootstrap=5000, jobs=jobs, progress=monitor)
    assert len(monitor.seen) <= after + 4 * jobs
