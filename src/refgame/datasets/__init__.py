"""What is talked about: items, their split, and the trials drawn from them."""
