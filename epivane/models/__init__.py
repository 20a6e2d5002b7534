"""Forecasting models behind one interface. Torch is imported only when a network is used."""
