"""Has numba compile the tracker, whose many small steps would spend their time on NumPy's overhead.

Compiled code sees float32 constants and unsigned cell numbers, which let its loops over cells use vector instructions.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
f32 = np.float32

_REORDERING = {"reassoc", "contract", "arcp", "nsz"}  # all of fast math that keeps NaN and infinity
_OPTIONS: dict[str, Any] = {"fastmath": _REORDERING, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent


def inner(function: FunctionT) -> FunctionT:
    """Compiled into its callers. Called from Python, it runs as it is written."""
    return register_jitable(**_OPTIONS)(function)


def compiled(function: FunctionT) -> FunctionT:
    """Compiled when first called, and kept on disk.

    numba notices edits to the function's own file only, so each version of this package gets a folder of its own.
    """
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(_PACKAGE.glob("*.py"))))
    settings = vars(numba.config)
    usual = settings["CACHE_DIR"]
    settings["CACHE_DIR"] = str(Path(usual or _PACKAGE / "__pycache__", f"{version:08x}"))
    try:
        return cast(FunctionT, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        settings["CACHE_DIR"] = usual
