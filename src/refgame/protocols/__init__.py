"""How an item may be said, and the prompts that ask for it."""
