"""Outbreak forecasts with honest intervals. Importing this loads neither torch nor Streamlit."""

from epivane.analysis.comparison import Comparison, WindowSweep
from epivane.analysis.correction import MarkovStudy
from epivane.analysis.donors import DonorStudy, suggest_donors
from epivane.analysis.ensemble import EnsembleStudy
from epivane.analysis.explaining.attention import AttentionStudy
from epivane.analysis.explaining.attribution import Attribution
from epivane.analysis.explaining.episodes import Episodes
from epivane.analysis.explaining.hidden_units import HiddenUnits
from epivane.analysis.explaining.movement import Movement
from epivane.analysis.explaining.suspects import SuspectPoints
from epivane.analysis.fine_tuning import FineTuningStudy
from epivane.analysis.meta_search import MetaSearch
from epivane.analysis.policy.alignment import align
from epivane.analysis.policy.annotations import Annotation
from epivane.analysis.policy.event_study import EventStudy
from epivane.analysis.policy.timeline import timeline
from epivane.analysis.renewal import Timing
from epivane.analysis.scenarios.scenario import Edit, Scenario
from epivane.analysis.scenarios.what_if import WhatIf
from epivane.analysis.transfer import TransferStudy
from epivane.api import backtest, forecast, hubverse, load, read, rounds, situation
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
    "Annotation",
    "AttentionStudy",
    "Attribution",
    "Backtest",
    "Comparison",
    "DonorStudy",
    "Edit",
    "EnsembleStudy",
    "Episodes",
    "EpivaneError",
    "EventStudy",
    "FineTuned",
    "FineTuningStudy",
    "Forecast",
    "HiddenUnits",
    "MarkovCorrected",
    "MarkovStudy",
    "MetaSearch",
    "Movement",
    "Panel",
    "Scenario",
    "Stacking",
    "SuspectPoints",
    "Timing",
    "TransferStudy",
    "Transferred",
    "WhatIf",
    "WindowSweep",
    "align",
    "backtest",
    "forecast",
    "hubverse",
    "load",
    "load_model",
    "read",
    "rounds",
    "save_model",
    "situation",
    "suggest_donors",
    "timeline",
]
