"""How agents come by a code: codebooks, notebooks, populations, generations and training."""
