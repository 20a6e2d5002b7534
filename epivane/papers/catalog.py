"""The papers by name."""

from epivane.core.names import match_name
from epivane.papers.claims import benyahia, hong, li, ma, pandianchery
from epivane.papers.paper import Paper

PAPERS = {module.PAPER.name: module.PAPER for module in (hong, ma, benyahia, pandianchery, li)}


def find_paper(name: str) -> Paper:
    return PAPERS[match_name(name, PAPERS, "paper", {"ben-yahia": "benyahia", "ben yahia": "benyahia"})]
