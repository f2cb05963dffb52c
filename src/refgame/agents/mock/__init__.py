"""What the mock answers. It is handed what the prompt was made from, and never a trial's answer."""
