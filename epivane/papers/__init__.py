"""The five papers' experiments and claims, as declarations over the models."""
