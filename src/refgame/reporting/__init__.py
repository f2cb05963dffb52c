"""How figures are shown. `refgame.report` is the function that writes a report, hence this name."""
