"""A training run from start to finish: its folder, progress, validation, checkpoints and interruptions."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crosslight import storage
from crosslight.errors import InputError
from crosslight.experiments.config import Config
from crosslight.experiments.curves import Curves
from crosslight.experiments.run import Run
from crosslight.experiments.trainer import Trainer
from crosslight.experiments.validation import Validation
from crosslight.experiments.weights import save_agent, start_from, trained_steps
from crosslight.threads import torch_threads

LOG_POINTS = 200  # of the training curves, over a run


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM wait for the end of a step. A second one does not."""
    requested = threading.Event()

    def request(*_: Any) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    in_main_thread = threading.current_thread() is threading.main_thread()
    usual = {kind: signal.signal(kind, request) for kind in (signal.SIGINT, signal.SIGTERM) if in_main_thread}
    try:
        yield requested
    finally:
        for kind, handler in usual.items():
            signal.signal(kind, handler)


def _restore(run: Run, trainer: Trainer) -> dict[str, Any]:
    """Load the checkpoint, if there is one yet, and return the history stored with it."""
    if not run.checkpoint_file.exists():
        return {"seconds": 0.0, "validation": []}
    snapshot = storage.read_arrays(run.checkpoint_file)
    try:
        trainer.restore(snapshot)
        return storage.to_json(snapshot["history"])
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{run.checkpoint_file} is for another observation, network or size than {run.config_file} names"
        ) from error


def _loop(run: Run, trainer: Trainer, validation: Validation, progress_bar: bool) -> None:
    config, history = trainer.config, _restore(run, trainer)
    started = time.monotonic() - history["seconds"]
    saved = time.monotonic()
    for note in trainer.demand.notes if progress_bar else ():
        tqdm.write(note, sys.stderr)
    bar = tqdm(
        desc="training",
        total=config.training.steps,
        initial=trainer.steps,
        unit="step",
        unit_scale=True,
        mininterval=0.5,
        disable=not progress_bar,
    )

    def passed(parts: int) -> bool:
        """Whether the latest step completed one of so many equal parts of the run."""
        return trainer.steps * parts // config.training.steps > before * parts // config.training.steps

    with bar, closing(Curves(run, history["validation"], trainer.steps)) as curves, _stop_requests() as stop:
        while trainer.progress < 1:
            before = trainer.steps
            trainer.step()
            bar.update(trainer.steps - before)
            now = time.monotonic()
            if passed(LOG_POINTS) and trainer.learner.updates:
                curves.log("training", trainer.statistics(), trainer.steps)
            if passed(config.validation.count):
                curves.log_validation(validation(trainer.agent), trainer.steps, now - started)
                bar.set_postfix(score=f"{curves.rows[-1]['score']:.3f}", refresh=False)
            if trainer.progress < 1 and (stop.is_set() or now - saved >= config.training.checkpoint_seconds):
                history = {"seconds": now - started, "validation": curves.rows}
                storage.write_arrays(run.checkpoint_file, trainer.snapshot() | {"history": storage.from_json(history)})
                save_agent(run, trainer.agent, trainer.batch, trainer.steps)
                saved = time.monotonic()
                if stop.is_set():
                    raise KeyboardInterrupt(f"saved at {trainer.progress:.0%}; continue with --resume")
        save_agent(run, trainer.agent, trainer.batch, trainer.steps)


def train(config: Config, out: str | Path, *, resume: bool = False, progress_bar: bool = True) -> Run:
    """Train into the folder `out`. With `resume`, go on from its checkpoint, or start if it is still empty."""
    run = Run(out)
    config.to_yaml()  # refuses a config that could not be stored
    if resume and run.exists():
        run.require_same(config)
    else:
        run.require_unused(config)
    with torch_threads(config.training.threads):
        validation, trainer = Validation(config), Trainer(config)  # bad settings fail before anything is written
        with closing(trainer.batch):
            fresh = not run.checkpoint_file.exists() and trained_steps(run) < config.training.steps
            if fresh and config.training.start_from is not None:
                start_from(config.training.start_from, trainer.learner)
            with run.locked():
                if not (resume and run.exists()):
                    run.create(config)
                if run.checkpoint_file.exists() or trained_steps(run) < config.training.steps:
                    _loop(run, trainer, validation, progress_bar)
                    run.checkpoint_file.unlink(missing_ok=True)
    return run
