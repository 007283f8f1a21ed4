"""How far a model is off, at places that it has not seen."""
