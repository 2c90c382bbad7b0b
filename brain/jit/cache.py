"""numba's cache of machine code, made so that a damaged or unusable one costs only time."""

from __future__ import annotations

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature


def cache_in(folder: str, function: Callable[..., Any]) -> Any:
    """A cache for the dispatcher of `function`. It keeps nothing if the folder cannot be written."""
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return _ForgivingCache(function)
    except (RuntimeError, OSError):
        return NullCache()
    finally:
        numba.config.CACHE_DIR = usual_folder


def holds_code(cache: Any) -> bool:
    """Code for this processor, by this numba."""
    with contextlib.suppress(Exception):  # from a cache that is damaged, or keeps nothing
        processor = cpu_target.target_context.codegen().magic_tuple()
        return any(processor in key for key in cache._cache_file._load_index())
    return False


class _CheckedEntries(CompileResultCacheImpl):
    """Each entry has a checksum, since damaged machine code would be run all the same."""

    # Only the folder that it is given. In numba's other places, a changed rule would go unnoticed.
    _locator_classes = CompileResultCacheImpl._locator_classes[:1]

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        data = dumps(super().reduce(result))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, entry: tuple[bytes, bytes]) -> Any:
        checksum, data = entry
        return super().rebuild(context, pickle.loads(data)) if hashlib.sha256(data).digest() == checksum else None


class _ForgivingCache(FunctionCache):
    """Unpickling garbage can raise any error, so all are caught."""

    _impl_class = _CheckedEntries

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            result = super().load_overload(signature, context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()  # or else a damaged index could never be added to
            return None
        # Two processes that save at once can leave the index pointing at code for other types.
        arguments, _ = normalize_signature(signature)
        return result if result and result.signature.args == tuple(arguments) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, result)
