"""The clustering algorithms. Each takes a `Space` or arrays, and trusts its arguments."""
