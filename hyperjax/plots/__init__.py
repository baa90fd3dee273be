"""Figures drawn from Datasets."""
