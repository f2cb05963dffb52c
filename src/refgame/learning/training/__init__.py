"""Training from reward alone, generation by generation."""
