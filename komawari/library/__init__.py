"""A run over many books."""
