"""Run independent jobs on local cores or a Dask cluster, one thread each."""

import atexit
import copy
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
_MANY_FILES = 400
"""From here on, worker processes earn back the second that they take to start."""
_FILES_PER_JOB = 50
_NICENESS = 3
"""Half the parent's claim on a core. All wait for the parent's steps, and one worker can relieve another."""
GC_THRESHOLDS = (1_000_000, 5, 20)
"""More objects than a run's imports make. With the defaults, collecting takes a third of their time."""


@contextmanager
def workers(jobs: int, dask_scheduler: str | None = None) -> Iterator[None]:
    """Choose where `run_jobs` runs. `jobs` of -1 means every core."""
    import joblib

    with ExitStack() as stack:
        stack.enter_context(_quiet_restarts())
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


@contextmanager
def _quiet_restarts() -> Iterator[None]:
    """joblib replaces a worker that has grown, and nothing is lost.

    `catch_warnings` would also undo the filters of libraries that the block imports.
    """
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    own = warnings.filters[0]
    try:
        yield
    finally:
        warnings.filters = [each for each in warnings.filters if each is not own]


@contextmanager
def warming(function: Callable[[], object]) -> Iterator[None]:
    """Have any workers start and call `function`, ahead of the block's own jobs.

    joblib restarts a worker that grows by 300 MB after its first job, so load large libraries here.
    """
    import joblib

    count = joblib.effective_n_jobs(None)
    with _started(_warm, [(function,)] * count if count > 1 else []) as results:
        yield
        list(results)


def _warm(function: Callable[[], object]) -> None:
    function()
    gc.freeze()


def run_jobs(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], title: str
) -> list[T]:
    """`function(*each)` for each tuple of `arguments`, in order, with a progress bar."""
    from tqdm import tqdm

    if not arguments:
        return []
    with _started(function, arguments) as results:
        return list(tqdm(results, title, len(arguments), unit="job", mininterval=0.5))


@contextmanager
def _started(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]]
) -> Iterator[Iterator[T]]:
    import joblib

    calls = (joblib.delayed(_on_one_thread)(function, *each) for each in arguments)
    # A backend serves one call at a time, and the call of `warming` outlasts others. Copies share the workers.
    backend, _ = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(
        backend=copy.copy(backend), return_as="generator", batch_size=1, max_nbytes=None
    )
    results = parallel(calls)
    try:
        yield results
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
        starts = range(0, len(items), _FILES_PER_JOB)
        batches = [(items[i : i + _FILES_PER_JOB],) for i in starts]
        return [result for results in run_jobs(batch, batches, "Files") for result in results]


def _on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Sums come out the same wherever a job runs only if the thread count is the same."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        result = function(*arguments)
    gc.collect(0)  # codecs and figures leave few objects in cycles, but large ones
    return result


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(_NICENESS)
    gc.set_threshold(*GC_THRESHOLDS)
    atexit.register(gc.freeze)  # spares the collection at exit, for which the parent would wait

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
