"""A fit for a reader who has no Python: findings in words, and one page of HTML."""

from .page import write_report

__all__ = ["write_report"]
