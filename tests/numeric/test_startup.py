"""The start of the real package."""

import subprocess
import sys
from pathlib import Path

import pytest

import cvcf

TRACK = """
import sys, cv2, numpy, cvcf
noise = numpy.random.default_rng(0).integers(0, 255, (30, 40, 3), numpy.uint8)
frame = cv2.resize(noise, (160, 120))
def kernel_modules():
    return {name for name in list(sys.modules) if "cvcf" in name and "compiled" in vars(sys.modules[name])}
for name in sys.argv[1:]:
    tracker = cvcf.create(name)
    tracker.init(frame, (60, 40, 30, 30))
    before = kernel_modules()
    found = [tracker.update(each)[0] for each in [frame] * 10 + [frame * 0] * 10 + [frame] * 10]
    assert found[9] and not found[19] and found[29], found
    assert before and kernel_modules() == before, "An update imported kernels, so it could have compiled."
assert "numba" not in sys.modules
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_after_a_warm_up_no_tracker_compiles_or_loads_a_kernel_in_an_update():
    home = Path(cvcf.__file__).parents[1]
    assert "kernels are ready" in run(sys.executable, "-m", "cvcf", "warmup", cwd=home).stdout
    assert not run(sys.executable, "-c", TRACK, "fast", "kcf", "dcf", "srdcf", cwd=home).stderr


def test_a_pyinstaller_build_of_the_installed_package_never_compiles(tmp_path, monkeypatch):
    errors = pytest.importorskip("PyInstaller.exceptions")
    try:
        pytest.importorskip("PyInstaller.depend.bindepend").get_python_library_path()
    except errors.PythonLibraryNotFoundError:
        pytest.skip("PyInstaller needs a Python with a shared library")
    monkeypatch.setenv("CVCF_CACHE", str(tmp_path / "cache"))
    (tmp_path / "program.py").write_text(TRACK)
    run(sys.executable, "-m", "PyInstaller", "program.py", cwd=tmp_path)
    assert not run(tmp_path / "dist/program/program", "fast").stderr
    assert not (tmp_path / "cache").exists()
