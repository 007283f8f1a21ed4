"""The survey file, and the edits that change it."""
