"""Whether a shared server's worker levels off: far more questions than a crowd of browsers asks in ten minutes."""

import time
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import pandas as pd
import psutil

import epivane
from benchmarks.crowd import FIRST_DATES
from epivane.evaluation.jobs import Job
from epivane.ui.turns import Task
from epivane.ui.worker import Worker

FORECASTS, REPORT_EVERY, STUDY_EVERY = 240, 10, 15
STUDIES = (epivane.Comparison, epivane.MarkovStudy, epivane.FineTuningStudy)


def run(worker: Worker, jobs: Sequence[Job]) -> None:
    for job in jobs:
        while not (status := worker.ask("viewer", [Task(job.key, job)], 20)[0]).finished:
            pass
        assert not status.error, status.error


def main(worker: Worker) -> None:
    datasets, random = [epivane.read(source) for source in FIRST_DATES], np.random.default_rng(0)
    print(f"The worker's own MB, without libraries' pages, after every {REPORT_EVERY} forecasts:", end=" ")
    for number in range(FORECASTS):
        dataset = datasets[number % len(datasets)]
        date = pd.Timestamp(FIRST_DATES[dataset.name]) + pd.Timedelta(weeks=int(random.integers(60)))
        forecast, *track_record = epivane.WhatIf(epivane.situation(dataset, as_of=date)).jobs()
        run(worker, [forecast, *track_record[: number % 5 == 0]])
        if number % STUDY_EVERY == 0:
            study = STUDIES[number // STUDY_EVERY % len(STUDIES)]
            run(worker, study(epivane.rounds(dataset, start=date, count=16)).jobs())
        if (number + 1) % REPORT_EVERY == 0:
            time.sleep(0.5)  # for it to tidy up
            used = psutil.Process(worker.process_id).memory_info()
            print(round((used.rss - used.shared) / 1e6), end=" ", flush=True)
    print()


if __name__ == "__main__":
    with closing(Worker()) as started:
        main(started)
