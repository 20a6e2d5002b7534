"""What each paper says, and how results decide it."""
