"""Measurements of accuracy and speed. Each is one command."""
