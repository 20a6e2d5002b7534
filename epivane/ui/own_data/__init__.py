"""The Data page's parts, and other teams' forecasts."""
