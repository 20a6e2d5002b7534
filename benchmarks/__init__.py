"""Measurements of skill and speed. Run each with `python -m benchmarks.NAME`."""
