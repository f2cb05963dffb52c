"""Chat endpoints: the client, the embedded model and the mock."""
