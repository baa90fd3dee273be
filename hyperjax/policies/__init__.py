"""Neural feedback for the glide: a library of optima, networks fitted to it, and their trial."""
