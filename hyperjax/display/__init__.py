"""Results as tables, for a terminal, a notebook or a page."""
