"""Many flights or optima of one scenario: sweeps, sensitivities, dispersions and fits."""
