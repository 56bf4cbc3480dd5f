"""Makes runs: a recording proxy, a suite run once for each value of a flag, and a replay."""
