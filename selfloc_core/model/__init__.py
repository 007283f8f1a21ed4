"""A trained model: what it knows of its site, its file, and the fixes that it gives."""
