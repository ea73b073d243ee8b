"""Writes the parts of the bindings that mirror the C headers."""
