"""Checks of a user's own paths, samplers, conversions, likelihoods and trained models.

A module in `trials` runs the code and measures. The module of the same name here turns the measurements into
verdicts, and asks `diagnoses` to explain a failure.
"""
