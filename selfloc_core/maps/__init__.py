"""Layers of the map, computed once for the window, the report and PNG files alike."""
