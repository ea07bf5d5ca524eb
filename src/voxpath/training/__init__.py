"""The one training path, which serves every outer fold and the shipped model."""
