"""The data types, the config and the errors."""
