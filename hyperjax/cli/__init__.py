"""The `hyperjax` command."""
