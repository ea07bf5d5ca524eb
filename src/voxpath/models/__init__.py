"""Classifiers on arrays. Fitted state is a dictionary of arrays, and scoring needs only NumPy."""
