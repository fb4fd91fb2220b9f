"""An object in a process of its own. Run as a script, this file is that process.

It imports nothing from Crosslight, and so starts quickly.
"""

import contextlib
import os
import pickle
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

STOP = "stop"  # the object's method that is called last, however the process that made it ends
STOP_SECONDS = 30


class ProcessEndedError(OSError):
    """The process ended instead of answering."""


class Remote:
    """Calls the methods of an instance of the class `name` from the file `source`. Errors are raised here."""

    def __init__(self, source: Path, name: str, output: IO[bytes] | None = None) -> None:
        """What the process prints goes to `output`, or else to standard error."""
        command = [sys.executable, "-P", __file__, str(source), name]
        self._name = f"{source.parent.name.upper()}'s process"
        self._process = subprocess.Popen(  # in its own session, Ctrl-C and a closed terminal leave it time to tidy up
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=output, start_new_session=True
        )

    def call(self, method: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            error, reply = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError, ValueError, pickle.UnpicklingError):
            raise ProcessEndedError(f"{self._name} ended with status {self.stop()}") from None
        except BaseException:  # the reply that is on its way would be taken for the next one
            self.stop()
            raise
        if error is not None:
            raise error
        return reply

    def stop(self) -> int:
        """End the process, and return its exit status: 0 if the object's own `stop` succeeded."""
        if self._process.returncode is None:
            try:
                self._process.communicate(pickle.dumps((STOP, ())), STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.communicate()
        return self._process.returncode


def _serve(source: str, name: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a simulator prints stays out of the replies
    served = runpy.run_path(source)[name]()
    try:
        with contextlib.suppress(EOFError, BrokenPipeError):
            while (request := pickle.load(sys.stdin.buffer))[0] != STOP:
                try:
                    outcome: Any = None, getattr(served, request[0])(*request[1])
                except Exception as error:
                    outcome = error, None
                pickle.dump(outcome, replies)
                replies.flush()
    finally:
        served.stop()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
