"""Findings about messages. No model is called."""
