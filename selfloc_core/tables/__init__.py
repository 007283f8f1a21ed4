"""Tables in and out. Nothing outside this package knows of file formats."""
