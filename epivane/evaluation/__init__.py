"""Scores, and forecasts of past rounds to score."""
