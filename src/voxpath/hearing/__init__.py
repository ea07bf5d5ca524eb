"""The one path from a file to its features. Every command that reads audio goes through it."""
