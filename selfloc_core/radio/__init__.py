"""The physics of a site: where a phone can be, where the APs are, and what is heard where."""
