"""A kernel's machine code: translated by Numba, optimised once, and emitted as an object file."""

import pickle
from functools import cache

import llvmlite.binding as llvm
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from cvcf._numeric.compiler import machine
from cvcf._numeric.compiler.entry import Entry
from cvcf._numeric.compiler.kernels import Kernel
from cvcf._numeric.compiler.shortcuts import linked
from cvcf._numeric.compiler.translation import translate
from cvcf._numeric.compiler.vectors import instruction_sets

_ADDRESS = "numba.dynamic.globals"  # Begins the name of a variable that points into this process.
# Numba's own are atomic. No two threads share a count here, since each call wraps its arguments anew.
_COUNTING = "declare void @NRT_MemInfo_call_dtor(ptr)" + "".join(
    f"""
    define void @NRT_{name}(ptr %block) noinline {{
      %none = icmp eq ptr %block, null
      br i1 %none, label %done, label %count
    count:
      %old = load {cgutils.intp_t}, ptr %block
      %new = add nsw {cgutils.intp_t} %old, {change}
      store {cgutils.intp_t} %new, ptr %block
      %last = icmp eq {cgutils.intp_t} %new, 0
      br i1 %last, label %free, label %done
    free:
      call void @NRT_MemInfo_call_dtor(ptr %block)
      br label %done
    done:
      ret void
    }}"""
    for name, change in (("incref", 1), ("decref", -1))
)
_target_machine = cache(machine.Processor.target_machine)


def generate(kernel: Kernel, processor: machine.Processor) -> bytes:
    """What ``machine.link`` takes."""
    with global_compiler_lock, instruction_sets.set(processor.features):
        result = translate(kernel)
        entry = Entry(result, f"entry.{kernel.key}", kernel.brief)
        module = linked(result.library)
        module.link_in(llvm.parse_assembly(str(entry.module)))
        module.get_function(result.fndesc.mangled_name).name = f"body.{kernel.key}"
        _close(module, kernel)
        module.verify()
        _optimise(module, _target_machine(processor))
        _check_symbols(module, kernel)
        code = _target_machine(processor).emit_object(module)
    # Unpickled, a dtype would be a copy, which is slower to compare.
    return pickle.dumps((code, [getattr(constant, "str", constant) for constant in entry.constants]))


def _close(module: llvm.ModuleRef, kernel: Kernel) -> None:
    """Export only the entry and the body."""
    # An error with run-time values checks that its function has an environment, and reads nothing from it.
    names = [variable.name for variable in module.global_variables if "NumbaEnv" in variable.name]
    blanks = "".join(f'@"{name}" = constant ptr @blank\n' for name in names)
    module.link_in(llvm.parse_assembly(f"@blank = constant [16 x ptr] zeroinitializer\n{blanks}{_COUNTING}"))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.endswith(kernel.key) and _ADDRESS not in value.name:
            value.linkage = "internal"


def _optimise(module: llvm.ModuleRef, target: llvm.TargetMachine) -> None:
    # Unrolling loops in part takes a fifth of LLVM's time, and makes no kernel quicker.
    llvm.set_option("", "-unroll-runtime=false")
    llvm.set_option("", "-unroll-allow-partial=false")
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    passes = llvm.create_new_module_pass_manager()
    # Reference counts must leave the loops before these can be vectorised.
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.add_refprune_pass()
    passes.run(module, llvm.create_pass_builder(target, options))
    builder = llvm.create_pass_builder(target, options)
    passes = builder.getModulePassManager()
    passes.add_refprune_pass()
    passes.run(module, builder)


def _check_symbols(module: llvm.ModuleRef, kernel: Kernel) -> None:
    """LLVM ends the process that loads code with an unknown symbol."""
    known = {callee.symbol for callee in kernel.callees()} | machine.runtime().keys()
    for value in (*module.functions, *module.global_variables):
        name = value.name
        if _ADDRESS in name:
            raise TypeError(f"{kernel.name} uses an address in this process. Pass large arrays as arguments.")
        is_foreign = value.is_declaration and name not in known and not name.startswith("llvm.")
        if is_foreign and ("numba" in name or not llvm.address_of_symbol(name)):
            raise TypeError(f"{kernel.name} needs {name}, which only a process that imports Numba has.")
