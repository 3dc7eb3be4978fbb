"""The `forecast` command."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from forecasting_lib.errors import ForecastError, ValidationFailedError

# Imports make a million objects that last. At Python's own threshold, searching them for garbage again and again
# takes a third of a small run's time.
_OBJECTS_BETWEEN_COLLECTIONS = 300_000


def _spare_a_capped_process() -> None:
    """Arrow's own allocator reserves a gigabyte at a time, which counts against `ulimit` though it is never used."""
    with suppress(ImportError):  # Windows has no such limits
        from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

        if any(getrlimit(kind)[0] != RLIM_INFINITY for kind in (RLIMIT_AS, RLIMIT_DATA)):
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def main() -> None:
    _spare_a_capped_process()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from forecasting_lib.cli.commands import app

    try:
        app()
    except ValidationFailedError as error:
        from forecasting_lib.monitor.advice import after_failure

        sys.exit(f"Error: {' '.join(str(error).split())} {after_failure('validate', error.checks, 'cli')}")
    except ForecastError as error:
        sys.exit(f"Error: {' '.join(str(error).split())}")
