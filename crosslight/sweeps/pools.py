"""Where jobs run. A pool turns a parcel into a future of the run's files."""

import importlib.util
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import joblib

from crosslight.errors import InputError, whole_number
from crosslight.sweeps.parcels import Files, Parcel, work

MAX_WORKERS = 1024
CONNECT_SECONDS = 10


class WorkerLostError(Exception):
    pass


class Pool(NamedTuple):
    submit: Callable[[Parcel], "Future[Files]"]
    size: int  # jobs that may be out at a time
    lost: tuple[type[Exception], ...]  # what a future raises when its worker died


@contextmanager
def _local(workers: int) -> Iterator[Pool]:
    """Each job has a process of its own, so that one death costs one job."""
    closing = threading.Event()

    def in_a_process(parcel: Parcel) -> Files:
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "parcel")).write_bytes(pickle.dumps(parcel))
            command, log = [sys.executable, "-m", "crosslight.sweeps.worker", path], Path(scratch, "log")
            with log.open("wb") as file:
                process = subprocess.Popen(command, stderr=file, env=os.environ | {"TMPDIR": scratch})  # type: ignore[arg-type]
            while process.poll() is None:
                if closing.wait(0.05):
                    process.kill()
                    process.wait()
            if process.returncode < 0:
                raise WorkerLostError(f"its process was killed by signal {-process.returncode}")
            if process.returncode:
                raise RuntimeError(log.read_text(errors="replace"))
            if isinstance(result := pickle.loads(path.read_bytes()), Exception):
                raise result
            return result

    with ThreadPoolExecutor(workers) as threads:
        try:
            yield Pool(lambda parcel: threads.submit(in_a_process, parcel), workers, (WorkerLostError,))
        finally:
            closing.set()


def _require_cluster(address: str) -> None:
    """Ray would wait minutes for an address that does not answer, and start a cluster of its own for `local`."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise InputError(f"a Ray cluster's address is HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None


@contextmanager
def _on_ray(address: str, workers: int, threads: int) -> Iterator[Pool]:
    _require_cluster(address)
    if importlib.util.find_spec("ray") is None:
        raise InputError("--ray needs Ray. In Crosslight's folder, run: pip install '.[ray]'")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    with ray.init(address, log_to_driver=False, logging_level="error"):
        task, errors = ray.remote(num_cpus=threads, max_retries=0, max_calls=1)(work), ray.exceptions
        lost = (
            errors.WorkerCrashedError,
            errors.NodeDiedError,
            errors.LocalRayletDiedError,
            errors.ObjectLostError,
            errors.OutOfMemoryError,
        )
        yield Pool(lambda parcel: task.remote(parcel).future(), workers, lost)


def make_pool(workers: int | None, ray: str | None, threads: int) -> AbstractContextManager[Pool]:
    """`threads` are those of one job."""
    usual = MAX_WORKERS if ray is not None else max(joblib.cpu_count() // threads, 1)
    count = usual if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    return _local(count) if ray is None else _on_ray(ray, count, threads)
