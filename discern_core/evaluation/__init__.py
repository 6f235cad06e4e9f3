"""The experiments of the paper, our own figures, and the benchmarks."""
