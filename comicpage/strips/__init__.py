"""Strips that are stored in slices, such as webtoons: telling them from pages, reading them, and their labels."""
