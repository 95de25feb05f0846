"""The one way from a book to its pages, and from those to their outputs."""
