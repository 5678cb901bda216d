"""TPC-H's tables and queries, for the tests and the benchmarks."""
