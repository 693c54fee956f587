"""The means to run a job: Numba, SIMD, threads, memory, and a few primitives on arrays."""
