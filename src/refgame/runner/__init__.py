"""From options to a plan, and from a plan to a finished run folder."""
