"""Degradations, metrics, peers and benchmark cases."""

import os

# SciPy's triangulation makes one LAPACK call a triangle, and BLAS threads that spin between them can take minutes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
