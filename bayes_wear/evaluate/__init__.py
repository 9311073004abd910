"""Which learner, and which way to combine labels, is better: with or without the truth."""

from ..estimators.scoring import gold_free_mse, gold_free_r2, gold_free_scorer
from .classification import classification_metrics
from .comparison import Comparison
from .cross_validation import compare, nested_cv
from .significance import TTestResult, corrected_paired_test, welch_test
from .splitters import Bootstrap
from .thresholds import ThresholdDecisions, threshold_decisions

__all__ = [
    "Bootstrap",
    "Comparison",
    "TTestResult",
    "ThresholdDecisions",
    "classification_metrics",
    "compare",
    "corrected_paired_test",
    "gold_free_mse",
    "gold_free_r2",
    "gold_free_scorer",
    "nested_cv",
    "threshold_decisions",
    "welch_test",
]
