"""What a forecast means, as tables and sentences."""
