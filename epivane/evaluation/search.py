"""The search over Ben Yahia et al.'s grid, by R² in five folds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import optuna
lazy from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from epivane.core.arrays import Integers
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.evaluation.scores import point_scores
from epivane.models.architectures import Convolutional, Dense, Recurrent
from epivane.models.regression import Examples, Plan, regress

# The paper lets each layer have its own width, which makes millions of settings. Here all layers share one.
GRID: Mapping[str, Sequence[Any]] = {
    "window": (2, 3, 4, 5, 6),
    "layers": (3, 4, 5, 6),
    "units": (16, 32, 64, 128, 256, 512),
    "optimizer": ("adam", "rmsprop", "sgd"),
    "dropout": (0.1, 0.2, 0.3, 0.4, 0.5),
}
BUDGET = 20  # trials
FOLDS = 5

Searchable = Recurrent | Dense | Convolutional


@dataclass(frozen=True)
class Search:
    architecture: Searchable
    examples: Callable[[int], Examples]  # for a window, in time order
    plan: Plan
    seed: int = 0
    random_folds: bool = False  # the paper's, which train on days later than those they test on
    grid: Mapping[str, Sequence[Any]] = field(default_factory=lambda: GRID)

    def run(
        self, trials: int | None = BUDGET, journal: Path | None = None, progress: Progress = ignore_progress
    ) -> pd.DataFrame:
        """A row for each trial, best first. `trials` are chosen by Optuna and pruned; None tries the whole grid.

        Trials that `journal` already holds count, so an interrupted search goes on where it stopped.
        """
        return ranked(list(self.trials(trials, journal, progress)))

    def trials(self, trials: int | None, journal: Path | None, progress: Progress) -> Iterator[dict[str, Any]]:
        """The rows of `run`, each as soon as it is known."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        lock = JournalFileOpenLock(str(journal))  # the default one needs a privilege on Windows
        storage = JournalStorage(JournalFileBackend(str(journal), lock)) if journal else None
        study = optuna.create_study(storage=storage, study_name="search", direction="maximize", load_if_exists=True)
        study.pruner = optuna.pruners.MedianPruner(3) if trials else optuna.pruners.NopPruner()
        for interrupted in study.get_trials(states=[optuna.trial.TrialState.RUNNING]):
            study.tell(interrupted.number, state=optuna.trial.TrialState.FAIL)
        rows = [trial.user_attrs["row"] for trial in study.trials if "row" in trial.user_attrs]
        yield from rows
        tried = {tuple(row[name] for name in self.grid) for row in rows}
        untried = [settings for settings in product(*self.grid.values()) if settings not in tried]
        total = trials or len(rows) + len(untried)
        while len(rows) < total:
            # Seeded by its place, a trial is the same whether or not the search was interrupted before it.
            study.sampler = optuna.samplers.TPESampler(seed=10_000 * self.seed + len(rows), n_startup_trials=6)
            trial = study.ask() if trials else self._ask_for(study, untried[0])
            if untried and tuple(self._chosen(trial).values()) not in untried:
                # The sampler soon repeats its favourite, which would only give the same score again.
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                trial = self._ask_for(
                    study, untried[np.random.default_rng([self.seed, len(rows)]).integers(len(untried))]
                )
            if untried:
                untried.remove(tuple(self._chosen(trial).values()))
            row = self._attempt(trial, portion(progress, len(rows), total))
            trial.set_user_attr("row", row)
            if row["outcome"] == "finished":
                study.tell(trial, row["r2"])
            else:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            rows.append(row)
            yield row

    def _ask_for(self, study: optuna.Study, settings: Sequence[Any]) -> optuna.Trial:
        study.enqueue_trial(dict(zip(self.grid, settings, strict=True)))
        return study.ask()

    def _chosen(self, trial: optuna.Trial) -> dict[str, Any]:
        return {name: trial.suggest_categorical(name, values) for name, values in self.grid.items()}

    def _attempt(self, trial: optuna.Trial, progress: Progress) -> dict[str, Any]:
        chosen = self._chosen(trial)
        architecture = with_choice(self.architecture, chosen)
        plan = replace(self.plan, schedule=replace(self.plan.schedule, optimizer=chosen["optimizer"]))
        inputs, targets = self.examples(chosen["window"])
        scores = []
        for number, (train, test) in enumerate(folds(len(targets), self.seed if self.random_folds else None)):
            lesson = Examples(inputs[train], targets[train])
            [network] = regress(architecture, [lesson], plan, self.seed, portion(progress, number, FOLDS))
            predicted = network.predict(inputs[test])
            if not np.isfinite(predicted).all():
                return chosen | {"r2": None, "folds": 0, "outcome": "diverged"}
            # A fold whose truth never changes has no R², and counts alike for every trial.
            scores.append(0.0 if math.isnan(r2 := point_scores(predicted, targets[test])["r2"]) else r2)
            trial.report(float(np.mean(scores)), number)
            if len(scores) < FOLDS and trial.should_prune():
                break
        outcome = "finished" if len(scores) == FOLDS else "pruned"
        return chosen | {"r2": float(np.mean(scores)), "folds": len(scores), "outcome": outcome}


def ranked(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Best first. A trial that was stopped early comes after those that went further."""
    table = pd.DataFrame(rows).rename_axis("trial").reset_index().astype({"r2": float})
    return table.sort_values(["folds", "r2"], ascending=False, ignore_index=True)


def importances(trials: pd.DataFrame, grid: Mapping[str, Sequence[Any]]) -> dict[str, float]:
    """Each setting's share in what sets the best quarter of the `ranked` trials apart from the grid, by PED-ANOVA."""
    choices = {name: optuna.distributions.CategoricalDistribution(each) for name, each in grid.items() if len(each) > 1}
    study = optuna.create_study()
    for rank, row in enumerate(trials.to_dict("records")):
        settings = {name: row[name] for name in choices}
        study.add_trial(optuna.trial.create_trial(params=settings, distributions=dict(choices), value=rank))
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25, evaluate_on_local=False)
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def with_choice(architecture: Searchable, chosen: Mapping[str, Any]) -> Searchable:
    return replace(architecture, widths=(chosen["units"],) * chosen["layers"], dropout=chosen["dropout"])


def folds(examples: int, shuffle_seed: int | None = None) -> Iterator[tuple[Integers, Integers]]:
    """Rows to train on and to test on. Unless shuffled, each fold trains only on rows before its own."""
    if shuffle_seed is None:
        for test in np.array_split(np.arange(examples), FOLDS + 1)[1:]:
            yield np.arange(test[0]), test
    else:
        for test in np.array_split(np.random.default_rng(shuffle_seed).permutation(examples), FOLDS):
            yield np.setdiff1d(np.arange(examples), test), test
