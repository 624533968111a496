"""How long extda takes: ``python -m benchmarks.speed``."""
