"""Reading and saving. Nothing here knows of flight or imports JAX."""
