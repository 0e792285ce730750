"""Which taxa are responsible for a community's association with an outcome?"""

from q2_condassoc.api import cat, community, conditional, ldm, report
from q2_condassoc.errors import InputError
from q2_condassoc.results import Result

__all__ = ["InputError", "Result", "cat", "community", "conditional", "ldm", "report"]
