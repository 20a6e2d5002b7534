"""Outbreak forecasts with honest intervals. Importing this loads neither torch nor Streamlit."""

lazy from epivane.analysis.comparison import Comparison, WindowSweep
lazy from epivane.analysis.correction import MarkovStudy
lazy from epivane.analysis.donors import DonorStudy, suggest_donors
lazy from epivane.analysis.ensemble import EnsembleStudy
lazy from epivane.analysis.explaining.attention import AttentionStudy
lazy from epivane.analysis.explaining.attribution import Attribution
lazy from epivane.analysis.explaining.episodes import Episodes
lazy from epivane.analysis.explaining.hidden_units import HiddenUnits
lazy from epivane.analysis.explaining.movement import Movement
lazy from epivane.analysis.explaining.suspects import SuspectPoints
lazy from epivane.analysis.fine_tuning import FineTuningStudy
lazy from epivane.analysis.meta_search import MetaSearch
lazy from epivane.analysis.policy.alignment import align
lazy from epivane.analysis.policy.annotations import Annotation
lazy from epivane.analysis.policy.event_study import EventStudy
lazy from epivane.analysis.policy.timeline import timeline
lazy from epivane.analysis.renewal import Timing
lazy from epivane.analysis.scenarios.scenario import Edit, Scenario
lazy from epivane.analysis.scenarios.what_if import WhatIf
lazy from epivane.analysis.transfer import TransferStudy
lazy from epivane.api import backtest, forecast, hubverse, load, read, rounds, situation
lazy from epivane.core.errors import EpivaneError
lazy from epivane.core.forecast import Forecast
lazy from epivane.core.panel import Panel
lazy from epivane.evaluation.backtest import Backtest
lazy from epivane.models.catalog import MODELS
lazy from epivane.models.fine_tuning import FineTuned
lazy from epivane.models.markov import MarkovCorrected
lazy from epivane.models.saving import load_model, save_model
lazy from epivane.models.stacking import Stacking
lazy from epivane.models.transfer import Transferred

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
