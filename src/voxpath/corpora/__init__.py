"""Corpora: where recordings and their labels come from. `base.Corpus` is the interface."""
