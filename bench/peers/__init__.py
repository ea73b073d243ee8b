"""Measures every figure of docs/performance.md in one run, beside other libraries, and writes them into the docs."""
