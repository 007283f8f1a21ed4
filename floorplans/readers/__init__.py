"""One reader for each kind of file. Each has a `read` that returns a `Drawing`."""
