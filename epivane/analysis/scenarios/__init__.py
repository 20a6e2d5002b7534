"""What if the model learned from other data, or transmission or reporting changed?"""
