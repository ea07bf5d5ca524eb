"""The outer loop, and the statistics and audits that read its predictions."""
