"""Run independent jobs on local cores or a Dask cluster, one thread each."""

import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from typing import Any, TypeVar

from voxpath.errors import ConfigError

T = TypeVar("T")
Chore = Callable[[], object] | None
_MANY_FILES = 400
GC_THRESHOLDS = (200_000, 20, 100)
"""With the defaults, garbage collection takes a third of the time of large imports."""


@contextmanager
def workers(jobs: int, dask_scheduler: str | None = None) -> Iterator[None]:
    """Choose where `run_jobs` runs. `jobs` of -1 means every core."""
    import joblib

    with ExitStack() as stack:
        if dask_scheduler:
            stack.enter_context(_dask_client(dask_scheduler))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1))
        else:
            options = {
                "inner_max_num_threads": 1,
                "initializer": _follow,
                "initargs": (os.getpid(),),
            }
            stack.enter_context(joblib.parallel_config("loky", n_jobs=jobs, **options))
        yield


def run_jobs(
    function: Callable[..., T],
    arguments: Sequence[tuple[Any, ...]],
    title: str,
    meanwhile: Chore = None,
) -> list[T]:
    """`function(*each)` for each tuple of `arguments`, in order, with a progress bar.

    This process calls `meanwhile` once the workers are busy, or at once if there is no job.
    """
    import joblib
    from tqdm import tqdm

    calls = (joblib.delayed(_on_one_thread)(function, *each) for each in arguments)
    parallel = joblib.Parallel(return_as="generator", batch_size=1, max_nbytes=None)
    results = parallel(calls) if arguments else calls  # an empty job list starts no worker
    try:
        if meanwhile:
            meanwhile()
        return list(
            tqdm(results, title, len(arguments), unit="job", mininterval=0.5, disable=not arguments)
        )
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on jobs that it cancels
            results.close()


def map_files(function: Callable[[Any], T], items: Sequence[Any], jobs: int) -> list[T]:
    """Threads for a few recordings, since they start at once; processes for many, since they scale."""
    if jobs == 1 or len(items) < 2:
        return [function(item) for item in items]
    import joblib
    from threadpoolctl import threadpool_limits

    if len(items) < _MANY_FILES:
        with threadpool_limits(1):
            return list(
                joblib.Parallel(jobs, prefer="threads")(map(joblib.delayed(function), items))
            )
    folder = os.getcwd()

    def batch(some: Sequence[Any]) -> list[T]:
        with chdir(folder):  # a worker that is reused may have started elsewhere
            return [function(item) for item in some]

    with workers(jobs):
        batches = [(items[i : i + 50],) for i in range(0, len(items), 50)]
        return [result for results in run_jobs(batch, batches, "Files") for result in results]


def _on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Sums come out the same wherever a job runs only if the thread count is the same."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(*arguments)


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit if the parent is killed."""
    from joblib.externals.loky import process_executor

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Otherwise importing torch looks like a leak, and the worker is restarted to import it again.
    process_executor._MAX_MEMORY_LEAK_SIZE = 3 * 2**30
    gc.set_threshold(*GC_THRESHOLDS)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=5)  # type: ignore[no-untyped-call]
    except ImportError as error:
        raise ConfigError("dask_scheduler needs the `dask` extra of voxpath") from error
    except (OSError, ValueError) as error:
        raise ConfigError(f"no Dask scheduler answers at {address}") from error
