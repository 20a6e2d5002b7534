"""Outbreak forecasts with honest intervals. Importing this loads neither torch nor Streamlit."""

from epivane.api import forecast, load
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.models.catalog import MODELS
from epivane.models.fine_tuning import FineTuned
from epivane.models.markov import MarkovCorrected
from epivane.models.saving import load_model, save_model
from epivane.models.stacking import Stacking
from epivane.models.transfer import Transferred

__all__ = [
    "MODELS",
    "EpivaneError",
    "FineTuned",
    "Forecast",
    "MarkovCorrected",
    "Panel",
    "Stacking",
    "Transferred",
    "forecast",
    "load",
    "load_model",
    "save_model",
]
