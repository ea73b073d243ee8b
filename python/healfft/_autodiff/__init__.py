"""One table of operators, and the public functions over it, for NumPy, CuPy, JAX and PyTorch."""
