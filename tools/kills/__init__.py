"""The parts of `bench_kills.py`: what is done to a store, the process that dies doing it, and the checks."""
