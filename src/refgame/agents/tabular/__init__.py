"""Agents that are tables: a row for each meaning or message, for many seeds at once."""
