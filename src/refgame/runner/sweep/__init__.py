"""The parts of a sweep: its cells, its purse, and where cells are run."""
