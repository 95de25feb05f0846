"""The web page on which a book is read and corrected."""
