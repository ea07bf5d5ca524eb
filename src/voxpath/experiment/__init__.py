"""Orchestration: from settings to a folder of results."""
