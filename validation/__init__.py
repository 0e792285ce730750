"""Simulation studies of the package's error rates and power; `make validate` runs them."""
