"""Scans, surveys, models and their evaluation."""
