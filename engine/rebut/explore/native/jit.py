"""Turns IR into machine code in this process. The only module that imports llvmlite."""

import ctypes
from collections.abc import Callable

import llvmlite.binding as llvm

from rebut.explore.native.ir import INTRINSICS, Function

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)


class Compiled:
    """Machine code, which lives as long as this object does. Optimising takes about ten times as long."""

    def __init__(self, *functions: Function, optimise: bool) -> None:
        module = llvm.parse_assembly("\n".join([INTRINSICS, *map(str, functions)]))
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            cpu=llvm.get_host_cpu_name(),
            features=llvm.get_host_cpu_features().flatten(),
            opt=int(optimise),
            jit=True,
        )
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if optimise:
            passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
            passes.getModulePassManager().run(module, passes)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def call(self, name: str, fields: ctypes.Structure) -> int:
        function: Callable[[int], int] = _SIGNATURE(self.address(name))
        return function(ctypes.addressof(fields))
