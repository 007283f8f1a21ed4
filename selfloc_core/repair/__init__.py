"""Finding what went wrong in a survey, and putting it right."""
