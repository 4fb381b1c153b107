"""Bundles the data files and compiled kernels, and the compiler's sources, whose hash names their folder."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("cvcf")
datas += collect_data_files("cvcf._numeric.compiler", include_py_files=True, includes=["*.py"])
