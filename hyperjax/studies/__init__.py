"""The two papers, end to end."""
