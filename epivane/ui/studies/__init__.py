"""The pages that answer a question by backtests: what they share, and what each shows."""
