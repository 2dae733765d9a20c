"""Turns the files that `benches/run` saves into docs/performance.md and its charts and data."""
