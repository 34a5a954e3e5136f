"""What the benchmarks share: a loopback server, pages to serve, and ways to run and measure a program."""
