"""What was done, and what followed?"""
