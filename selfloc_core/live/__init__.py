"""Many phones followed at once: live, or along recorded walks."""
