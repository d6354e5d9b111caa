"""The cases of survey.py. Iterations are limited, and a floor counts only their traffic."""

import bz2
import contextlib
import gzip
import importlib
import lzma
import subprocess
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

import ritz

STEPS = 20  # too few for any case to converge
COLUMNS = 5
STEP_VECTORS = 10


def cupy_if_usable() -> Any:
    try:
        cupy = importlib.import_module("cupy")
        return cupy if cupy.cuda.runtime.getDeviceCount() else None
    except (ImportError, RuntimeError):
        return None


@dataclass
class Work:
    """A call, and the bytes that it moves on the device, to or from a GPU, and on the host."""

    call: Callable[[], object]
    device: float = 0
    passed: float = 0
    host: float = 0


class Problem:
    """The Laplacian of a graph with random nearby edges, with a diagonal 0.01% too large."""

    def __init__(self, rows: int, directory: Path, apps: Path) -> None:
        self.rows, self.directory, self.apps = rows, directory, apps

    @cached_property
    def A(self) -> Any:
        n, random = self.rows, np.random.default_rng(1)
        i = np.arange(n, dtype=np.int32).repeat(4)
        j = (i + random.integers(1, round(n**0.5), i.size, np.int32)) % n
        links = scipy.sparse.csr_matrix((0.1 + random.random(i.size), (i, j)), (n, n))
        links += links.T
        return (scipy.sparse.diags(1.0001 * (links @ np.ones(n))) - links).tocsr()

    @cached_property
    def b(self) -> Any:
        return np.random.default_rng(2).standard_normal((self.rows, COLUMNS))

    def matrix_bytes(self, size: int = 8) -> int:
        return int(self.A.nnz * (4 + size) + 4 * self.rows)

    def step_bytes(self, size: int = 8) -> int:
        return self.matrix_bytes(size) + STEP_VECTORS * self.rows * size

    def file(self, name: str) -> Path:
        """A.mtx, A.petsc, a compressed A.mtx, or b as b.mtx or b.txt; written on first use."""
        path = self.directory / name
        if path.exists():
            return path
        if name == "A.mtx":
            scipy.io.mmwrite(path, self.A, symmetry="symmetric")
        elif name == "b.mtx":
            scipy.io.mmwrite(path, self.b[:, :1])
        elif name == "b.txt":
            path.write_text("\n".join(map(str, self.b[:, 0].tolist())))
        elif name == "A.petsc":
            self.run("mtx_tool", "convert", self.file("A.mtx"), path)
        else:
            pack(self.file("A.mtx"), path)
        return path

    def run(self, app: str, *arguments: str | Path, piped: bytes = b"") -> None:
        """Status 1 is the iteration limit."""
        command = [self.apps / app, *arguments]
        done = subprocess.run(command, input=piped, capture_output=True, cwd=self.directory)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"status {done.returncode}: {done.stderr.decode().strip()}")


def pack(plain: Path, path: Path) -> None:
    """At the fastest setting of each format."""
    if path.suffix == ".tar":
        with tarfile.open(path, "w") as tar:
            tar.add(plain, plain.name)
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(plain, plain.name)
    elif path.suffix == ".xz":
        path.write_bytes(lzma.compress(plain.read_bytes(), preset=0))
    else:
        compress = gzip.compress if path.suffix == ".gz" else bz2.compress
        path.write_bytes(compress(plain.read_bytes(), 1))


@dataclass
class Case:
    name: str
    prepare: Callable[[Problem], Work]
    process: bool = False  # it runs once, as nothing stays warm
    starts_gpu: bool = False  # that dwarfs the work, so the middle size is left out


class Arrays:
    """A problem as one library's arrays of one type, and the calls on them."""

    def __init__(self, problem: Problem, cupy: Any, dtype: str) -> None:
        self.problem, self.dtype, self.on_host = problem, dtype, cupy is None
        self.array = cupy.asarray if cupy else np.asarray
        self.sparse = importlib.import_module("cupyx.scipy.sparse" if cupy else "scipy.sparse")
        self.A = self.matrix("csr")
        self.b = self.array(problem.b[:, 0].astype(dtype))
        self.operator = ritz.Operator(self.A, updatable=True)
        size = self.b.itemsize
        self.vector, self.entries = self.b.nbytes, problem.matrix_bytes(size)
        self.steps = STEPS * problem.step_bytes(size)

    def matrix(self, layout: str) -> Any:
        host = self.problem.A.astype(self.dtype).asformat(layout)
        return getattr(self.sparse, f"{layout}_matrix")(host)

    def work(self, call: Callable[[], object], device: float, passed: float) -> Work:
        def limited() -> None:
            with contextlib.suppress(ritz.NotConverged):
                call()

        return Work(limited, device, passed if self.on_host else 0)

    def create(self, layout: str) -> Work:
        return self.work(
            partial(ritz.Operator, self.matrix(layout)), 2 * self.entries, self.entries
        )

    def update(self) -> Work:
        values = self.A.data
        return self.work(partial(self.operator.update, values), 2 * values.nbytes, values.nbytes)

    def product(self, order: str = "") -> Work:
        x = self.array(self.problem.b.astype(self.dtype, order)) if order else self.b
        call = partial(self.operator.matvec, x)
        return self.work(call, self.entries + 2 * x.nbytes, 2 * x.nbytes)

    def further_solve(self, through_python: bool = False) -> Work:
        A = self.operator
        if through_python:
            linalg = importlib.import_module(f"{self.sparse.__name__}.linalg")
            A = linalg.LinearOperator(A.shape, A.matvec, dtype=A.dtype)
        precond = "none" if through_python else "jacobi"
        solver = ritz.Solver(A, max_iterations=STEPS, precond=precond)
        return self.work(partial(solver.solve, self.b), self.steps, 2 * self.vector)

    def whole(self, call: Callable[[Any, Any], object]) -> Work:
        passed = self.entries + 2 * self.vector
        return self.work(partial(call, self.A, self.b), 2 * self.entries + self.steps, passed)


def eigsh(which: str, A: Any, _: Any) -> object:
    return ritz.eigsh(A, k=COLUMNS, which=which, ncv=STEPS, maxiter=1)  # type: ignore[arg-type, unused-ignore]


# The first few run in each type.
CALLS: dict[str, Callable[[Arrays], Work]] = {
    "Operator(csr)": lambda a: a.create("csr"),
    "A @ x": lambda a: a.product(),
    "Solver.solve": lambda a: a.further_solve(),
    "Operator(csc)": lambda a: a.create("csc"),
    "Operator(coo)": lambda a: a.create("coo"),
    "update": lambda a: a.update(),
    "A @ X, C order": lambda a: a.product("C"),
    "A @ X, F order": lambda a: a.product("F"),
    "LinearOperator": lambda a: a.further_solve(through_python=True),
    "solve": lambda a: a.whole(partial(ritz.solve, max_iterations=STEPS)),
    "cg with callback": lambda a: a.whole(partial(ritz.cg, maxiter=STEPS, callback=id)),
    "eigsh LA": lambda a: a.whole(partial(eigsh, "LA")),
    "eigsh SA": lambda a: a.whole(partial(eigsh, "SA")),
}
CALLS_IN_EACH_TYPE = 3

# Words that start with "A." or "b." are inputs, and "<" sends one through a pipe.
LIMIT = f"--max-iter {STEPS}"
ON_DEVICE = {
    "cg_solve A.mtx b.mtx": f"{LIMIT} -o x.mtx",
    "cg_solve A.petsc b.txt": f"{LIMIT} --precond amg --json --history h.csv --plot h.svg",
    "lanczos_eigs A.petsc": f"{LIMIT} -k {COLUMNS} -o v.mtx",
    "lanczos_eigs A.petsc --density": "--samples 3 --plot d.svg",
    "mtx_tool info A.petsc": "",
}
ON_HOST = {
    "mtx_tool convert A.petsc out.mtx": "",
    "mtx_tool spy A.petsc": "out.svg",
    **{
        f"mtx_tool convert {name}": "out.petsc"
        for name in ("A.mtx", "<A.mtx", "A.mtx.gz", "A.mtx.bz2", "A.mtx.xz", "A.tar", "A.zip")
    },
}


def app_work(command: str, problem: Problem) -> Work:
    """The floor reads the inputs and makes the matrix; on a device, it also runs the iterations."""
    app, *words = command.split()
    inputs = [
        problem.file(word.lstrip("<")) for word in words if word.startswith(("A.", "b.", "<"))
    ]
    piped = inputs[0].read_bytes() if "<" in command else b""
    arguments = ["-" if word[0] == "<" else word for word in words]
    work = Work(partial(problem.run, app, *arguments, piped=piped))
    work.host = sum(path.stat().st_size for path in inputs) + problem.matrix_bytes()
    if app != "mtx_tool":
        work.device, work.passed = STEPS * problem.step_bytes(), problem.matrix_bytes()
    return work


def cases(cupy: Any) -> Iterator[Case]:
    arrays = cache(Arrays)

    def prepare(call: Callable[[Arrays], Work], module: Any, dtype: str, problem: Problem) -> Work:
        return call(arrays(problem, module, dtype))

    for library, module in [("numpy", None)] + ([("cupy", cupy)] if cupy else []):
        for dtype in "float64", "float32", "complex128", "complex64":
            for name, call in list(CALLS.items())[
                : None if dtype == "float64" else CALLS_IN_EACH_TYPE
            ]:
                yield Case(f"{name:17} {library:5} {dtype}", partial(prepare, call, module, dtype))
    for name, rest in (ON_DEVICE | ON_HOST).items():
        starts_gpu = bool(cupy) and name in ON_DEVICE
        yield Case(name, partial(app_work, f"{name} {rest}"), True, starts_gpu)
