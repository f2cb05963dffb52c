"""How a pair writes and revises its codebook. The harness asks and reports; it never invents or mends a code."""
