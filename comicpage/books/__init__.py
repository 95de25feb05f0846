"""Pages from images, folders, archives and PDF files, read one at a time."""
