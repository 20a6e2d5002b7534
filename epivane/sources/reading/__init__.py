"""A user's own file or frame, in any ordinary shape. docs/your-data.md gives the rules in words."""
