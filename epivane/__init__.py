"""Outbreak forecasts with honest intervals. Importing this loads neither torch nor Streamlit."""

from epivane.analysis.comparison import Comparison, WindowSweep
from epivane.analysis.correction import MarkovStudy
from epivane.analysis.donors import DonorStudy, suggest_donors
from epivane.analysis.ensemble import EnsembleStudy
from epivane.analysis.fine_tuning import FineTuningStudy
from epivane.analysis.meta_search import MetaSearch
from epivane.analysis.transfer import TransferStudy
from epivane.api import backtest, forecast, load, rounds
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.evaluation.backtest import Backtest
from epivane.models.catalog import MODELS
from epivane.models.fine_tuning import FineTuned
from epivane.models.markov import MarkovCorrected
from epivane.models.saving import load_model, save_model
from epivane.models.stacking import Stacking
from epivane.models.transfer import Transferred

__all__ = [
    "MODELS",
    "Backtest",
    "Comparison",
    "DonorStudy",
    "EnsembleStudy",
    "EpivaneError",
    "FineTuned",
    "FineTuningStudy",
    "Forecast",
    "MarkovCorrected",
    "MarkovStudy",
    "MetaSearch",
    "Panel",
    "Stacking",
    "TransferStudy",
    "Transferred",
    "WindowSweep",
    "backtest",
    "forecast",
    "load",
    "load_model",
    "rounds",
    "save_model",
    "suggest_donors",
]
