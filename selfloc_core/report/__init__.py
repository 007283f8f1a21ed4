"""Results to hand on: maps as pictures, and the report."""
