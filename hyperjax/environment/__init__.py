"""The atmosphere and the Earth."""
