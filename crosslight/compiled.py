"""How Crosslight calls Numba.

There is no fastmath: vector and scalar code must round alike, so that batch size changes no result.
"""

import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any  # an element of a structured array; in compiled code its fields are attributes
f32, f64 = numba.float32, numba.float64
i32, i64, u64 = numba.int32, numba.int64, numba.uint64


def _cache_folder() -> str | None:
    """A folder named after all compiled source, or None where nothing can be written.

    Numba notices edits only to a function's own file, and ignores compiler flags.
    """
    digest = hashlib.sha256(f"{numba.config.BOUNDSCHECK}".encode())
    package = Path(__file__).parent
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if b"crosslight.compiled" in source or path.parent.name in ("sim", "junction"):
            digest.update(source)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("crosslight"))
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


_CACHE = _cache_folder()


def _entry_point(function: Function, parallel: bool) -> Function:
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = f"{_CACHE}/{'parallel' if parallel else 'serial'}"
    try:
        return numba.njit(function, cache=_CACHE is not None, error_model="numpy", parallel=parallel)
    finally:
        numba.config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    return _entry_point(function, parallel=False)


@functools.cache
def _start_pool() -> None:
    """Start Numba's threads, which resets the thread count of the OpenMP library that it shares with torch."""
    torch = sys.modules.get("torch")
    torch_threads = torch and torch.get_num_threads()
    numba.get_num_threads()
    if torch:
        torch.set_num_threads(torch_threads)


class ThreadedKernel(Generic[Function]):
    """A kernel with a `prange` loop. On one thread it starts no pool, so the process can still be forked.

    Give it the arrays that it writes as arguments of their own: Numba drops a parallel loop whose only effect
    is on arrays inside a tuple.
    """

    def __init__(self, function: Function) -> None:
        self._serial, self._parallel = _entry_point(function, False), _entry_point(function, True)

    def on(self, threads: int) -> Function:
        if threads == 1:
            return self._serial
        _start_pool()
        if threads >= numba.config.NUMBA_NUM_THREADS:
            return self._parallel

        def limited(*arguments: Any) -> Any:
            usual = numba.get_num_threads()
            numba.set_num_threads(threads)
            try:
                return self._parallel(*arguments)
            finally:
                numba.set_num_threads(usual)

        return cast(Function, limited)


def machine_code(function: Function, *examples: Any) -> Function:
    """A kernel for arguments of exactly these types, which it does not check. That saves microseconds a call."""
    return cast(Any, function).compile(tuple(map(numba.typeof, examples)))


def inline(function: Function) -> Function:
    """Compile a helper into its callers. It counts no references, so it cannot allocate."""
    return numba.njit(
        function, forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )
