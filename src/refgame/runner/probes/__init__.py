"""Probes: the exam again, with one thing changed."""
