"""Reading and writing text: JSON, schemas, tables, logs, the neutral rendering and prompt templates."""
