"""Numbers and verdicts in an epidemiologist's words."""

import math
import re
from datetime import UTC, date, datetime

from epivane.analysis.verdict import Verdict
from epivane.evaluation.rounds import Rounds
from epivane.models.baselines import Baseline
from epivane.sources.dataset import Dataset
from epivane.sources.store import Stored

LONGEST_DOUBLING = 365  # days; anything slower is steady
_CLEAR_DIFFERENCE = 0.05


def number(value: float) -> str:
    """Whole counts in full; rates to three figures."""
    if value == round(value) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{max(2 - math.floor(math.log10(abs(value))), 0)}f}"


def amount(figure: str, measure: str) -> str:
    """Such as "12 deaths", "1 recovery" or "3.2% of visits"."""
    if figure == "1":
        measure = re.sub(r"s( per |$)", r"\1", measure.replace("ies", "y"), count=1)
    return figure + ("" if measure.startswith("%") else " ") + measure


def change(share: float) -> str:
    return "level with" if abs(share) < 0.005 else f"{'up' if share > 0 else 'down'} {abs(share):.0%} on"


def chance(share: float) -> str:
    """The tails beyond 1% and 99% are extrapolated, so no chance is called certain."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def ending(span: str, last: date) -> str:
    return f"on {day(last)}" if span == "day" else f"in the {span} ending {day(last)}"


def rounds(tested: Rounds) -> str:
    count, ahead = len(tested.origins), f"up to {tested.step.spell(tested.horizon)} ahead"
    if count == 1:
        return f"One round, on {day(tested.origins[0])}, {ahead}."
    fits = "one fit" if tested.refit_every >= count else f"a new fit every {tested.refit_every}".removesuffix(" 1")
    fits += " round" * (tested.refit_every == 1)
    return f"{count} rounds from {day(tested.origins[0])} to {day(tested.origins[-1])}, {ahead}, with {fits}."


def age(when: date, today: date) -> str:
    days = (today - when).days
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days:,} days ago"


def freshness(stored: Stored, live: bool) -> str:
    today, fetched = datetime.now(UTC).date(), stored.fetched_at.date()
    downloaded = f"Downloaded {age(fetched, today)}."
    if live and stored.last_date:
        return f"Latest data: {day(stored.last_date)}, {age(stored.last_date, today)}. {downloaded}"
    return downloaded


def pace(growth: float, doubling_days: float) -> tuple[str, str]:
    """A label and a value, such as ("Forecast doubling time", "12 days")."""
    if abs(doubling_days) <= LONGEST_DOUBLING:
        days = max(round(abs(doubling_days)), 1)
        return f"Forecast {'doubling' if doubling_days > 0 else 'halving'} time", f"{days} day{'s' * (days > 1)}"
    return "Forecast doubling time", "Too few" if math.isnan(growth) else "To zero" if growth == -1 else "Steady"


def likelihood(share: float) -> str:
    if 0.4 < share < 0.6:
        return "about as likely as not"
    return f"{'very ' if abs(share - 0.5) >= 0.4 else ''}{'likely' if share > 0.5 else 'unlikely'}"


def track_record(verdict: Verdict, model: str) -> str:
    skill = "is the no-change baseline itself" if model == Baseline.name else against_baseline(verdict)
    return f"In {verdict.rounds} recent rounds here, this model {skill}. {coverage(verdict)}"


def against_baseline(verdict: Verdict) -> str:
    ratio = verdict.relative_score
    if ratio is None:
        return "could not beat the no-change baseline, which was exact"
    if abs(ratio - 1) < _CLEAR_DIFFERENCE:
        return f"did about as well as the no-change baseline ({ratio:.0%} of its error)"
    return f"did {abs(ratio - 1):.0%} {'better' if ratio < 1 else 'worse'} than the no-change baseline"


def coverage(verdict: Verdict) -> str:
    share = verdict.covered / verdict.forecasts
    advice = " Allow for more than the range shown." if share < 0.85 else ""
    return f"Its 95% range held {verdict.covered} of {verdict.forecasts} times ({math.floor(100 * share)}%).{advice}"


def extent(dataset: Dataset) -> str:
    panel = dataset.panel
    measures = ", ".join(map(dataset.measure, panel.values))
    return (
        f"{panel.step.adjective.capitalize()} {measures} from {day(panel.dates[0])} to "
        f"{day(panel.last_date)}, in {amount(f'{len(panel.regions):,}', 'regions')}."
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
