"""numba optimises every function and makes its machine code. For a rule that is only inlined, both are wasted."""

from __future__ import annotations

import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class InlinedCompiler(Compiler):
    """Leaves both to the function that is called from Python, which saves a third of its compile."""

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *more: Any) -> None:
        codegen = copy.copy(target_context.codegen())
        codegen.set_env = lambda name, environment: None  # it would write into the machine code
        super().__init__(typing_context, target_context, _ForLinking(codegen, "rule"), *more)


class _ForLinking(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
