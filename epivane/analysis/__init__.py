"""What a forecast means, and the studies that answer questions about models, as tables and sentences."""
