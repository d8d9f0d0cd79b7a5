"""Settings for the short-lived processes that are ours alone: commands and jobs."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Call this before the heavy imports.

    Importing scikit-learn makes a million objects that live until the end. Searching them for
    garbage, again and again and once more on exit, is half of a small job's time.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
