"""Results to one self-contained HTML page."""

from q2_condassoc.reporting.write import write_report

__all__ = ["write_report"]
