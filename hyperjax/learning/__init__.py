"""Neural networks, and learning from rewards or from examples. Nothing here knows of flight."""
