"""A user's own work, as it is saved and shared."""
