"""Compiles the kernels for this machine while the package is built, so that its first use need not."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

from cvcf._numeric.compiler.store import FOLDER
from cvcf._numeric.compiler.workers import warm_up


class CompileKernels(BuildHookInterface):
    """The wheel stays pure Python: another processor ignores these files and compiles its own."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            files = warm_up("cvcf")
        except OSError as error:
            self.app.display_warning(f"cvcf will compile its kernels at first use. {error}")
            return
        if version != "editable":
            for file in files:
                build_data["force_include"][str(file)] = f"cvcf/{FOLDER}/{file.parent.name}/{file.name}"
