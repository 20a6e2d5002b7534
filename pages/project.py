"""Saving and opening all of a viewer's work."""

from functools import partial

import pandas as pd
import streamlit as st

from epivane.analysis.answers import Answer
from epivane.project.contents import Project, Saved
from epivane.project.files import SUFFIX, from_bytes, kept_path, to_bytes
from epivane.project.uploads import UPLOAD
from epivane.ui import link, work
from epivane.ui.answer import show_answer
from epivane.ui.changes import fresh_key, made, remove, show_news
from epivane.ui.downloads import in_turn
from epivane.ui.figures import show_table
from epivane.ui.frame import page, show_error, shown_errors

with page("Project"):
    st.title("Project", anchor=False)
    project = work.own().changed(views=link.last_views())
    kept = f"It is kept in {kept_path()}, and is there after a restart." if work.is_kept() else None
    passing = "It lasts as long as this tab, and is never written to the server's disk. Save it before you leave."
    show_answer(Answer(f"This project holds {project.summary}.", [kept or passing]))
    if trouble := work.trouble():
        show_error(trouble)
    show_news(Project)

    with st.grid(2, min_column_width=380):
        with st.card("Save", caption="One file with all of it, the counts of your uploads, and each page's last view."):
            st.download_button(
                "Download the project file",
                in_turn(partial(to_bytes, project)),
                f"project.{SUFFIX}",
                "application/octet-stream",
                icon=":material/download:",
                on_click="ignore",
                type="primary",
            )
        with st.card("Open", caption="Its work is added to yours, and the pages take its views. Nothing is deleted."):
            file = st.file_uploader(
                "Project file",
                key=fresh_key("project"),
                max_upload_size=work.limits().file_bytes // 10**6,
                label_visibility="collapsed",
            )
            if file:
                with shown_errors():
                    opened = from_bytes(file.getvalue(), file.name, work.limits())
                    work.change(lambda own: own.joined(opened).changed(views={}))
                    link.restore_views(opened.views)
                    made(f"Opened {opened.summary}.")

    names = {upload.key: upload.name for upload in project.uploads}
    rows = [
        saved.given
        | {
            "scenario": saved.name,
            "source": names.get(saved.source, "an earlier upload" if saved.source.startswith(UPLOAD) else saved.source),
        }
        for saved in project.scenarios
    ]
    columns = {name: name.capitalize() for name in ("scenario", "source", "signal", "region", "step")} | {
        "as_of": "As of"
    }
    caption = "The What-if page lists those of the source, signal and step that it shows."
    show_table("Scenarios", caption, pd.DataFrame(rows).astype("str"), columns)
    show_news(Saved)
    if by_name := {saved.name: saved for saved in project.scenarios}:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Scenario to delete", list(by_name), index=None, width=320)
            if st.button("Delete", icon=":material/delete:", disabled=name is None) and name:
                remove(by_name[name], f"The scenario {name}")
