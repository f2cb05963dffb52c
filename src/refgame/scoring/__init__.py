"""Figures computed from a transcript."""
