"""How kernels are compiled and spread over threads."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numba
from joblib import effective_n_jobs


@cache
def _kernel_sources() -> str:
    """A digest of every file of the package that has compiled code."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    marks = (b"@kernel", b"@inner_kernel", b"from numba")
    return hashlib.sha256(
        b"".join(text for text in sources if any(mark in text for mark in marks))
    ).hexdigest()


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba tries NUMBA_CACHE_DIR, the package and the user's cache folder, and raises if all are read-only.
    with suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches only a kernel's own file, though the kernels that it calls are compiled into it.
        compiled._cache._cache_file._source_stamp = _kernel_sources()
    return compiled


def inner_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so can skip the atomic reference counts on its arrays."""
    return kernel(function, _nrt=False)


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """Map in order. Not joblib, whose 10 ms polling takes longer than a small fit."""
    threads = min(effective_n_jobs(n_jobs), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def batches(count: int, n_jobs: int | None, *, largest: int) -> list[slice]:
    """Cut range(count) into even slices of at most `largest`, the same number for each thread."""
    threads = effective_n_jobs(n_jobs)
    pieces = max(1, min(count, threads * -(-count // (max(largest, 1) * threads))))
    return [slice(*ends) for ends in pairwise(count * piece // pieces for piece in range(pieces + 1))]
