"""The map of a floor, layer by layer. Its coordinates are the survey's metres."""
