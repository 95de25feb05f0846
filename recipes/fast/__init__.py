"""The recipe of `fast`."""
