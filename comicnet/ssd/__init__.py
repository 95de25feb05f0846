"""SSD300 and SSD300-fork: boxes around frames, text, faces and bodies."""
