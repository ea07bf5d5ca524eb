"""Whatever stops a run on several workers reaches the user as it was raised."""

import os
import time

import pytest

from voxpath.errors import CorpusError
from voxpath.parallel import run_jobs, warming, workers


def test_workers_give_results_in_order_and_yield_to_the_parent():
    with workers(2), warming(os.getpid):
        assert run_jobs(abs, [(-n,) for n in range(6)], "Jobs") == list(range(6))
        assert os.getpid() not in run_jobs(os.getpid, [(), ()], "Jobs")
        assert min(run_jobs(os.nice, [(0,), (0,)], "Jobs")) > os.nice(0)


@pytest.mark.parametrize("batches", [0, 1])
@pytest.mark.parametrize("error", [CorpusError, KeyboardInterrupt])
def test_an_error_between_jobs_is_not_hidden(error, batches):
    with pytest.raises(error, match="the cause"), workers(2), warming(os.getpid):
        time.sleep(0.1)  # a run's set-up; loky complains if stopped before it has queued the jobs
        for _ in range(batches):
            run_jobs(abs, [(-1,), (-2,)], "Jobs")
        raise error("the cause")


def test_an_error_in_a_job_is_not_hidden_and_the_next_run_works():
    with pytest.raises(ValueError, match="no number"), workers(2), warming(os.getpid):
        run_jobs(int, [("1",), ("no number",)], "Jobs")
    with workers(2), warming(os.getpid):
        assert run_jobs(int, [("1",), ("2",)], "Jobs") == [1, 2]
