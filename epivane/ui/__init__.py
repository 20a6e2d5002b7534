"""The parts that pages are built from, and the worker that trains for them."""
