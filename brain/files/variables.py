"""What a user's file keeps from step to step, which a checkpoint must save.

It is pickled. A folder gets passed around, so nothing is unpickled but plain values and the file's own classes.
"""

from __future__ import annotations

import binascii
import io
import pickle
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from brain.files.script import Script
from hw.support.cli import say_once

MODULE = "tandem_file"  # the file's `__name__`
# These labels are no variable's name.
_MEMORY, _RANDOM, _NUMPY_RANDOM = "step.memory", "random state", "numpy's random state"
_PROTOCOL = 4  # the brick's newest
_PLAIN = {
    "builtins": ("bool", "bytearray", "complex", "dict", "float", "frozenset", "int", "list", "range", "set", "str"),
    "collections": ("Counter", "OrderedDict", "defaultdict", "deque"),
    "fractions": ("Fraction",),
    "random": ("Random",),
    "numpy": ("dtype", "ndarray"),
    "numpy._core.multiarray": ("_reconstruct", "scalar"),
}


class FileVariables:
    """Its globals, the attributes of its classes and functions, and the generators of `random` and numpy."""

    def __init__(self, script: Script, names: dict[str, Any]) -> None:
        self._script, self._names = script, names
        self._code = {name: value for name, value in names.items() if isinstance(value, (FunctionType, type))}
        used = script.names_used()
        draws = "random" in used
        self._random: Any = sys.modules.get("random") if draws else None
        self._numpy_random: Any = None
        if "numpy.random" in used or (draws and "numpy" in used):
            self._numpy_random = getattr(sys.modules.get("numpy"), "random", None)  # which numpy imports on demand
        self._first = {label: self._pickled(value) for label, value in self._values()}

    def are_fresh(self) -> bool:
        return not self._changed()

    def seed(self, seed: int | None) -> None:
        for generator in (self._random, self._numpy_random):
            if generator and seed is not None:
                generator.seed(seed)

    def snapshot(self, memory: dict[str, Any]) -> dict[str, Any]:
        values = {**self._changed(), _MEMORY: memory}
        if self._random:
            values[_RANDOM] = self._random.getstate()
        kept = {label: value for label, value in values.items() if self._can_be_saved(value)}
        pickled = binascii.b2a_base64(self._pickled(kept) or b"").decode()
        return {"pickle": pickled, "lost": sorted(set(values).difference(kept))}

    def restore(self, snapshot: dict[str, Any], memory: dict[str, Any]) -> None:
        for label in snapshot.get("lost", ()):
            say_once(f"{self._script.name}: {label} cannot be saved, so it starts afresh when the run is resumed.")
        values = self._unpickled(binascii.a2b_base64(snapshot["pickle"])) if snapshot else {}
        memory.update(values.pop(_MEMORY, {}))
        for label, value in values.items():
            self._assign(label, value)

    def _values(self) -> Iterator[tuple[str, Any]]:
        for name, value in list(self._names.items()):
            if name.startswith("__") or isinstance(value, ModuleType):
                continue
            yield name, value
            if isinstance(value, (FunctionType, type)) and value.__module__ == MODULE:
                for attribute, own in vars(value).items():
                    if not (attribute.startswith("__") or hasattr(own, "__get__")):
                        yield f"{name}.{attribute}", own
                if isinstance(value, FunctionType):
                    yield f"what {name} keeps inside", _Inside(value)
        if self._numpy_random:
            yield _NUMPY_RANDOM, self._numpy_random.get_state()

    def _changed(self) -> dict[str, Any]:
        """What cannot be pickled, such as a generator, may have changed."""
        changed = {}
        for label, value in self._values():
            pickled = self._pickled(value)
            if pickled is None or pickled != self._first.get(label):
                changed[label] = value
        return changed

    def _assign(self, label: str, value: Any) -> None:
        owner, _, attribute = label.rpartition(".")
        if label == _RANDOM:
            self._random.setstate(value)
        elif label == _NUMPY_RANDOM:
            if self._numpy_random:  # an older checkpoint may have it for a file that does not use it
                self._numpy_random.set_state(value)
        elif owner:
            setattr(self._names[owner], attribute, value)
        elif isinstance(value, dict) and isinstance(self._names.get(label), dict):  # a Counter stays one
            self._names[label].clear()
            self._names[label].update(value)
        else:
            self._names[label] = value

    def _can_be_saved(self, value: Any) -> bool:
        try:
            self._unpickled(self._pickled(value) or b"")
        except Exception:  # pickle has no one kind of error
            return False
        return True

    def _pickled(self, value: Any) -> bytes | None:
        file = io.BytesIO()
        try:
            _Pickler(file, self._code).dump(value)
        except Exception:
            return None
        return file.getvalue()

    def _unpickled(self, pickled: bytes) -> Any:
        try:
            return _Unpickler(io.BytesIO(pickled), self._code).load()
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(error) from None


class _Inside:
    """A function's closure and defaults. A change in them is noticed, but cannot be put back."""

    def __init__(self, function: FunctionType) -> None:
        self.values = [cell.cell_contents for cell in function.__closure__ or ()], function.__defaults__


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, code: dict[str, Any]) -> None:
        super().__init__(file, _PROTOCOL)
        self._name_of = {id(value): name for name, value in code.items() if value.__module__ == MODULE}

    def persistent_id(self, value: Any) -> str | None:
        return self._name_of.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, code: dict[str, Any]) -> None:
        super().__init__(file)
        self._code = {name: value for name, value in code.items() if value.__module__ == MODULE}

    def persistent_load(self, name: str) -> Any:
        return self._code[name]

    def find_class(self, module: str, name: str) -> Any:
        if name not in _PLAIN.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no plain value")
        return super().find_class(module, name)
