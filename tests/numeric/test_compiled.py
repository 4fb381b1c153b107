import subprocess
import sys

INNER = """
from cvcf._numeric.compiled import inlined
@inlined
def inner(x):
    return x + {}
"""
OUTER = """
from cvcf._numeric.compiled import compiled
from constants import FACTOR
from inner import inner
@compiled("i8(i8)")
def outer(x):
    return FACTOR * inner(x)
print(outer(1), len(outer.stats.cache_hits))
"""


def test_the_cache_follows_changes_to_other_files(tmp_path):
    def run(term, factor):
        (tmp_path / "inner.py").write_text(INNER.format(term))
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        command = [sys.executable, "-B", "outer.py"]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout.split()

    (tmp_path / "outer.py").write_text(OUTER)
    assert [run(1, 10), run(1, 10), run(2, 10), run(2, 100)] == [
        ["20", "0"],
        ["20", "1"],
        ["30", "0"],
        ["300", "0"],
    ]
