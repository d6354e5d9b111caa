#!/usr/bin/env python3
"""Times SciPy on the read and the write that cg_solve reports: a file to CSR, and x to a file."""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np
import scipy.io


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE.mtx")
    path = parser.parse_args().file
    x = np.random.default_rng(1).standard_normal((scipy.io.mminfo(path)[0], 1))
    read = timeit.timeit(lambda: scipy.io.mmread(path, spmatrix=False).tocsr(), number=1)
    with tempfile.TemporaryDirectory() as directory:
        write = timeit.timeit(lambda: scipy.io.mmwrite(Path(directory, "x.mtx"), x), number=1)
    print(f"SciPy: file to CSR {read:.3f} s, writing x {write:.3f} s")


if __name__ == "__main__":
    main()
