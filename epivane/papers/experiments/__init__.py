"""What each paper did, with its published figures."""
