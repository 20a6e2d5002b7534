"""The Explain page's controls and figures."""
