"""From what one scan says about each cell to where a moving phone is."""
