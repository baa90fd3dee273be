"""Maximisers of any JAX function over a box. They know nothing of flight."""
