"""Who speaks and who listens."""
