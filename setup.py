"""For pip: builds ritz._core around the library that our own configure and make produce."""

import os
import shlex
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


def build_library(temporary_directory: Path) -> Path:
    """Returns a directory in which the library has been built."""
    if build_directory := os.environ.get("RITZ_BUILD_DIR"):
        return Path(build_directory).resolve()
    directory = ROOT
    if not (ROOT / "config.status").exists():
        directory = temporary_directory
        directory.mkdir(parents=True, exist_ok=True)
        flags = shlex.split(os.environ.get("RITZ_CONFIGURE_FLAGS", ""))
        subprocess.run([ROOT / "configure", "--disable-shared", *flags], cwd=directory, check=True)
    for target in "config.h", "libritz.la":
        subprocess.run(["make", f"-j{os.cpu_count()}", target], cwd=directory, check=True)
    return directory


class BuildCore(build_ext):  # type: ignore[misc, unused-ignore]
    def build_extension(self, ext: Extension) -> None:
        temporary_directory = Path(self.build_temp).resolve()
        directory = build_library(temporary_directory / "libritz")
        command = ["pkg-config", "--static", "--libs", "./ritz.pc"]
        flags = shlex.split(subprocess.check_output(command, cwd=directory, text=True))
        flags[flags.index("-lritz")] = str(directory / ".libs/libinternal.a")

        ext.include_dirs = [str(ROOT / "lib")]
        ext.extra_link_args = [*flags, "-Wl,--exclude-libs,ALL"]
        ext.sources = cythonize(ext, build_dir=self.build_temp, force=True)[0].sources  # type: ignore[no-untyped-call, unused-ignore]
        self.force = True
        super().build_extension(ext)


setup(
    ext_modules=[Extension("ritz._core", ["bindings/python/ritz/_core.pyx"])],
    cmdclass={"build_ext": BuildCore},
)
