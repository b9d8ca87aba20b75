"""Speed, measured beside peers in the same run. docs/benchmarks.md has the method."""
