"""Recordings: decoding, resampling and synthesis."""
