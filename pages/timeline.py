"""What was done, and what followed?"""

import streamlit as st

from epivane import api
from epivane.analysis.policy.alignment import align
from epivane.analysis.policy.events import events
from epivane.analysis.policy.timeline import timeline, usual_region
from epivane.sources import policies
from epivane.sources.history import origins
from epivane.ui import controls, data, work
from epivane.ui.answer import show_credits, show_python
from epivane.ui.display import choose_axis
from epivane.ui.following import follow
from epivane.ui.frame import page
from epivane.ui.head import open_page
from epivane.ui.policy import annotating, effects, overview
from epivane.ui.widgets import day, switch

VIEWS = {"timeline": "Timeline", "event": "One event", "aligned": "Regions aligned", "annotations": "My annotations"}

with page("Policy timeline"):
    head = open_page("timeline", "What was done, and what followed?", most_regions=1)
    link, dataset = head.link, head.dataset
    with st.sidebar:
        signal = controls.choose_signal(link, head.source)
        region = controls.choose_region(link, dataset, usual_region(dataset, signal))
        dates = st.container()
        step = controls.choose_step(link, head.source, "Weekly totals are steadier, and are spread over their days.")
        ends = origins(dataset, signal, step)
        with dates:
            start = day(link, "from", "From", ends[0], ends[0], ends[-1], "The first date that is shown.")
            end = day(link, "to", "To", ends[-1], ends[0], ends[-1], "Nothing later is shown or used.")
    situation = api.situation(dataset, region=region, signal=signal, as_of=end, step=step)
    view = switch(link, "view", VIEWS, None)
    with head.notices:
        stretches = (
            policies.no_stretches() if view == "annotations" else data.stretches(head.source, dataset, head.copy)
        )
    annotations = work.everything().annotations

    if view == "timeline":
        with st.sidebar:
            timing = controls.choose_timing(link, dataset, signal)
            axis = choose_axis(link)
        head.settle(end, [region])
        found = timeline(situation, start=start, timing=timing, annotations=annotations, stretches=stretches)
        overview.show_timeline(situation, found, timing, log=axis == "log")
    elif view == "event":
        known = events(dataset, region, stretches, annotations)
        study = effects.choose_event(link, situation, known[known["date"].between(start, end)])
        head.settle(end, [region], situation.donors)
        result, is_whole = follow(study)
        if result:
            effects.show_aftermath(study, result, is_whole)
            show_python(study)
    elif view == "aligned":
        with st.container(horizontal=True):
            measure = effects.choose_measure(link, stretches)
            lag = effects.choose_lag(link, situation) if measure else None
        head.settle(end, [region])
        if measure:
            effects.show_aligned(situation, align(situation, measure, start=start, lag=lag, stretches=stretches))
    else:
        head.settle(end, [region])
        annotating.show_annotations(situation)
    show_credits(head.source, *(policies.sources_for(dataset)[:1] if len(stretches) else ()))
