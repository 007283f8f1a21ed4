"""Where a surveyor has stood, and where to stand next."""
