"""Labelled sets on disk, and a book's corrections."""
