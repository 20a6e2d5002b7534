"""Outbreak forecasts with honest intervals. Importing this loads neither torch nor Streamlit."""

from epivane.api import forecast, load
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.models.catalog import MODELS
from epivane.models.saving import load_model, save_model

__all__ = ["MODELS", "EpivaneError", "Forecast", "Panel", "forecast", "load", "load_model", "save_model"]
