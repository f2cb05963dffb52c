"""The types that all layers share, and the errors."""
