"""From a survey to a model."""
