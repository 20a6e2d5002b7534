"""The Policy timeline page's views."""
