"""The classical everyday method: one module per task, and the filters they share."""
