"""Speed, measured beside peers in the same run. `make bench` runs it, and docs/benchmarks.md has the method."""
