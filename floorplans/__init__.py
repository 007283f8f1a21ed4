"""Floor plans: the picture, its pixel-to-metre frame, the walkable area and the reference grid."""
