"""When a process compiles and when it does not. A small package stands in for ours, and is treated alike."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cvcf
from cvcf._numeric.compiler import machine

SOURCES = {
    "__init__.py": "",
    "constants.py": "FACTOR = 10\nOFFSET = 0\n",
    "inner.py": """
from cvcf._numeric.compiled import compiled, inlined
@inlined
def helper(x):
    return x + 1
@compiled("i8(i8)")
def callee(x):
    return 100 * x
""",
    "outer.py": """
from cvcf._numeric.compiled import compiled
from toy import constants
from toy.constants import FACTOR
from toy.inner import callee, helper
@compiled("i8(i8)")
def caller(x):
    return FACTOR * helper(x) + callee(x) + constants.OFFSET
""",
}
USE = "import sys; from toy.outer import caller; print(caller(1), 'numba' in sys.modules)"
WARM_UP = "from cvcf._numeric.compiler.workers import warm_up; warm_up('toy', portable={})"
# Root may write anywhere, unless it gives up that capability.
POWERLESS = ["setpriv", "--bounding-set=-dac_override"] if os.name == "posix" and os.geteuid() == 0 else []


def on_processor(name, features):
    return (
        f"from cvcf._numeric.compiler import machine as m; m.host = lambda: m.Processor({name}, {features});"
    )


class Install:
    def __init__(self, folder):
        self.folder, self.package, self.cache = folder, folder / "toy", folder / "cache"

    def start(self, code=USE, prefix=(), **environment):
        path = os.pathsep.join(map(str, [self.folder, Path(cvcf.__file__).parents[1]]))
        settings = os.environ | {"PYTHONPATH": path, "CVCF_CACHE": str(self.cache)} | environment
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*prefix, sys.executable, "-BPc", code], env=settings, **pipes)

    def run(self, *arguments, **named):
        """What it printed, and the lines on stderr."""
        process = self.start(*arguments, **named)
        printed, remarks = process.communicate()
        assert process.returncode == 0, remarks
        return printed.strip(), remarks.splitlines()

    def kernels(self, name=""):
        return sorted(self.folder.rglob(f"*{name}-*.kernel"))

    def edit(self, name, old, new):
        file = self.package / name
        file.write_text(file.read_text().replace(old, new))

    def lock(self):
        if os.name != "posix" or (POWERLESS and not shutil.which(POWERLESS[0])):
            pytest.skip("needs folders that cannot be written")
        for path in (self.folder, *self.folder.rglob("*")):
            path.chmod(0o555)


def installed(folder):
    (folder / "toy").mkdir()
    for name, text in SOURCES.items():
        (folder / "toy" / name).write_text(text)
    return Install(folder)


@pytest.fixture
def cold(tmp_path):
    return installed(tmp_path)


@pytest.fixture(scope="module")
def warmed(tmp_path_factory):
    install = installed(tmp_path_factory.mktemp("warmed"))
    assert install.run(WARM_UP.format(False)) == ("", [])
    return install


@pytest.fixture
def warm(warmed, tmp_path):
    """Moved elsewhere and without the user's cache, like a wheel that is installed."""
    shutil.copytree(warmed.package, tmp_path / "toy")
    return Install(tmp_path)


def test_eight_cold_starts_are_right_and_leave_a_sound_cache(cold):
    results = [process.communicate() for process in [cold.start(NUMBA_DISABLE_JIT="1") for _ in range(8)]]
    assert {printed for printed, _ in results} == {"120 False\n"}
    (remark,) = {remarks for _, remarks in results} - {""}
    assert remark.count("\n") == 1 and "compiling" in remark and "happens once" in remark
    assert cold.run() == ("120 False", [])
    assert len(cold.kernels()) == 4 and not list(cold.folder.rglob("*.kernel.*"))


def test_a_warmed_install_runs_read_only(warm):
    warm.lock()
    assert warm.run(prefix=POWERLESS) == ("120 False", [])


def test_with_nowhere_to_write_it_runs_and_says_what_to_set(cold):
    cold.lock()
    printed, (remark,) = cold.run(prefix=POWERLESS)
    assert printed == "120 False" and "CVCF_CACHE" in remark and not cold.kernels()


def test_a_cold_read_only_install_compiles_once_for_each_user(cold, tmp_path_factory):
    cold.lock()
    own = {"CVCF_CACHE": str(tmp_path_factory.mktemp("own"))}
    assert [len(cold.run(prefix=POWERLESS, **own)[1]) for _ in range(2)] == [1, 0]


def test_damaged_files_are_rebuilt_to_the_byte(warm):
    callee, caller = warm.kernels()
    sound = [callee.read_bytes(), caller.read_bytes()]
    flipped = bytearray(sound[1])
    flipped[len(flipped) // 2] ^= 1
    for damaged in (
        [sound[0][:500], flipped],
        [b"", sound[0]],
    ):  # The second is mended from the user's cache.
        callee.write_bytes(damaged[0])
        caller.write_bytes(damaged[1])
        assert warm.run()[0] == "120 False"
        assert warm.run() == ("120 False", [])
    assert warm.run(WARM_UP.format(False)) == ("", [])
    assert [callee.read_bytes(), caller.read_bytes()] == sound


def test_an_edit_rebuilds_the_kernels_that_it_changes_and_no_others(warm):
    def rebuilt(name, old, new):
        before = {file.name for file in warm.kernels()}
        warm.edit(name, old, new)
        printed = warm.run()[0]
        return printed, {file.name.partition("-")[0] for file in warm.kernels() if file.name not in before}

    assert rebuilt("inner.py", "@inlined", "# A remark.\n@inlined") == ("120 False", set())
    assert rebuilt("inner.py", "100 * x", "200 * x") == ("220 False", {"toy.inner.callee"})
    assert rebuilt("inner.py", "x + 1", "x + 2") == ("230 False", {"toy.outer.caller"})
    assert rebuilt("constants.py", "= 10", "= 20") == ("260 False", {"toy.outer.caller"})
    assert rebuilt("constants.py", "= 0", "= 1") == ("261 False", {"toy.outer.caller"})
    assert len(list(warm.package.rglob("*.kernel"))) == 2


def test_code_for_another_processor_is_not_loaded(warm):
    (own,) = {file.parent for file in warm.kernels()}
    lesser = on_processor("'generic'", "''")
    find = "from cvcf._numeric.compiler.store import Store; print(Store('toy', m.host()).installed)"
    shutil.copytree(own, warm.run(f"import toy; {lesser}{find}")[0])  # Not even from the right folder.
    printed, remarks = warm.run(lesser + USE)
    assert printed == "120 False" and len(remarks) == 1


def test_portable_code_serves_other_processors_that_can_run_it(cold):
    cold.run(WARM_UP.format(True))
    features = repr(cold.run("from cvcf._numeric.compiler import machine; print(machine.host().features)")[0])
    assert cold.run(on_processor("'generic'", features) + USE) == ("120 False", [])
    if "+avx2" in features:
        assert len(cold.run(on_processor("'x86-64'", "'+sse2'") + USE)[1]) == 1


def test_a_process_that_is_held_to_avx2_has_code_of_its_own(cold):
    if "+avx512f" not in machine.host().features:
        pytest.skip("needs AVX-512")
    assert cold.run(CVCF_MAX_ISA="AVX2")[0] == "120 False"
    assert {file.parent.name[:9] for file in cold.kernels()} == {"x86-64-v3"}
    assert len(cold.run()[1]) == 1


def test_a_frozen_program_compiles_by_itself_and_only_at_first(cold):
    frozen = "import sys; sys.frozen = True;" + USE
    printed, remarks = cold.run(frozen)
    assert printed == "120 True" and len(remarks) == 1 and not list(cold.package.rglob("*.kernel"))
    assert cold.run(frozen) == ("120 False", [])


def test_compiling_one_kernel_does_not_rename_the_next(cold):
    (cold.package / "wide.py").write_text("""
from cvcf._numeric.compiled import compiled
from cvcf._numeric.lanes import evens, spread, total
@compiled("f4(f4)")
def first(x):
    return total(spread(x))
@compiled("f4(f4)")
def second(x):
    return total(evens(spread(x), spread(first(x))))
""")
    frozen = "import sys; sys.frozen = True; from toy.wide import second; print(second(1))"
    assert [cold.run(frozen) for _ in range(2)][1] == ("136.0", [])


def test_a_faulty_kernel_fails_its_own_module_and_the_warm_up(warm):
    warm.edit("outer.py", "helper(x) +", "helper(x).missing +")
    assert "missing" in warm.start().communicate()[1]
    assert "Could not compile toy.outer.caller" in warm.start(WARM_UP.format(False)).communicate()[1]
    assert warm.run("from toy.inner import callee; print(callee(1))") == ("100", [])
