"""Hands out a sweep's jobs, retries those whose worker died, and stores each run as it comes back."""

import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager

from tqdm import tqdm

from crosslight.errors import InputError
from crosslight.sweeps.grid import Job
from crosslight.sweeps.parcels import Files, pack_unchanged, unpack
from crosslight.sweeps.pools import Pool

ATTEMPTS = 3


def train_all(jobs: list[Job], pool: Pool, progress_bar: bool) -> None:
    """A job that fails stops no other. The failures are raised at the end."""
    queue, running, failures = deque((job, 1) for job in jobs), dict[Future[Files], tuple[Job, int]](), []

    @contextmanager
    def failing_alone(job: Job) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            failures.append(f"{job.run.name}: {error}")
            bar.update()

    with tqdm(desc="training", total=len(jobs), unit="run", miniters=0, smoothing=0, disable=not progress_bar) as bar:
        while queue or running:
            while queue and len(running) < pool.size:
                job, attempt = queue.popleft()
                with failing_alone(job):
                    running[pool.submit(pack_unchanged(job.config, job.digest))] = job, attempt
            for future in wait(running, 1, FIRST_COMPLETED).done:
                job, attempt = running.pop(future)
                if isinstance(future.exception(), pool.lost) and attempt < ATTEMPTS:
                    tqdm.write(f"{job.run.name} lost its worker, and starts again.", sys.stderr)
                    queue.appendleft((job, attempt + 1))
                    continue
                with failing_alone(job):
                    unpack(future.result(), job.digest, job.config, job.run)
                    bar.update()
            bar.update(0)
    if failures:
        raise InputError(
            f"{len(failures)} of {len(jobs)} runs failed; the others are stored. The first was {failures[0]}"
        )
