"""The command line, and everything that touches Hydra."""
