"""What is asked in a trial, and how the answer is scored."""
