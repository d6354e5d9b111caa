"""A square membrane: its deflection under a uniform load, and its lowest frequencies."""

import numpy as np
import scipy.sparse

import ritz

n = 49
line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)) * (n + 1) ** 2
K = ritz.Operator(scipy.sparse.kronsum(line, line))  # on the GPU, if there is one

sag = ritz.solve(K, np.ones(n * n))
print(f"{sag.max():.4f}")

squares, shapes = ritz.eigsh(K, k=3, which="SA")
print(*np.round(squares / np.pi**2, 1))  # i^2 + j^2
