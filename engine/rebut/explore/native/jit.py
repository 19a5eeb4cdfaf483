"""Turns IR into machine code in this process. The only module that imports llvmlite."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

import llvmlite.binding as llvm

from rebut.explore import memory
from rebut.explore.native.ir import INTRINSICS, Function

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

# LLVM ends the process if it cannot have the memory that it wants.
LEAST_MEMORY, MEMORY_FOR_A_CHARACTER = 16 << 20, 30

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)


class Effort(Enum):
    """Each takes about three times as long as the one before."""

    NONE = auto()
    REGISTERS = auto()  # all that code written with care needs
    FULL = auto()


class Compiled:
    """Machine code, which lives as long as this object does."""

    def __init__(self, *functions: Function, effort: Effort) -> None:
        text = "\n".join([INTRINSICS, *map(str, functions)])
        if memory.available() < LEAST_MEMORY + MEMORY_FOR_A_CHARACTER * len(text):
            raise MemoryError
        module = llvm.parse_assembly(text)
        machine = _machine(effort)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if effort is not Effort.NONE:
            _optimise(module, machine, effort)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def call(self, name: str, fields: ctypes.Structure) -> int:
        function: Callable[[int], int] = _SIGNATURE(self.address(name))
        return function(ctypes.addressof(fields))


def _machine(effort: Effort) -> llvm.TargetMachine:
    """Only code that is optimised gains from knowing this very processor."""
    target = llvm.Target.from_triple(llvm.get_process_triple())
    if effort is Effort.NONE:
        return target.create_target_machine(opt=0, jit=True)
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(features=features, opt=1, jit=True)


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine, effort: Effort) -> None:
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    if effort is Effort.FULL:
        passes = builder.getModulePassManager()
    else:
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
    passes.run(module, builder)
