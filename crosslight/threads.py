"""Thread counts belong to the whole process, so whoever changes one puts it back.

Crosslight's arrays are small, and a library's threads spin while they wait for each other. Beside another busy
program, that makes two threads tens of times slower than one.
"""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import threadpoolctl


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch

    usual = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


_loaded_pools = functools.lru_cache(1)(lambda _: threadpoolctl.ThreadpoolController())


@contextmanager
def one_thread() -> Iterator[None]:
    """For NumPy, SciPy and scikit-learn. It is a decorator too."""
    with _loaded_pools(len(sys.modules)).limit(limits=1):  # a search for pools is slow, and only an import adds one
        yield
