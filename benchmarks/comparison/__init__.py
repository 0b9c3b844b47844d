"""The comparison with other frameworks that `benchmarks/peers.py` runs."""
