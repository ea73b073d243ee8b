"""Devices, streams and captures."""
