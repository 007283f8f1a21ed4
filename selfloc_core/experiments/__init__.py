"""The studies of the SelfLoc paper's section 5, on any survey."""
