"""Adding a table of the viewer's own, which every page then offers as a source."""

import streamlit as st

from epivane.project.uploads import Upload
from epivane.sources.csv_file import read_counts
from epivane.sources.tables import SHAPE
from epivane.ui import link, work
from epivane.ui.changes import fresh_key, made, remove, show_news
from epivane.ui.frame import literal, shown_errors

_LARGEST_FILE = 50  # MB


def offer_upload() -> None:
    where = (
        "Its counts are kept in your workspace."
        if work.is_kept()
        else "It goes to this server's memory, for this tab alone. For sensitive data, run epivane yourself."
    )
    with st.card("Your own table", caption=f"A CSV file. {SHAPE} {where}", key="uploads", height="content"):
        show_news(Upload)
        key = fresh_key("upload")
        if file := st.file_uploader(
            "Your table", ["csv", "tsv", "txt"], key=key, max_upload_size=_LARGEST_FILE, label_visibility="collapsed"
        ):
            with shown_errors():
                upload = Upload.of(read_counts(file.getvalue(), file.name), file.name)
                work.add(uploads=[upload])
                name = next(each.name for each in work.own().uploads if each.key == upload.key)
                made(f"It is now among every page's sources, as {name}.")
        for upload in work.own().uploads:
            panel = upload.dataset.panel
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f"**{literal(upload.name)}**: "
                    + literal(
                        f"{panel.step.adjective} {', '.join(panel.values)} from {panel.dates[0].date()} to "
                        f"{panel.last_date.date()}. Regions: {len(panel.regions):,}. {' '.join(upload.notes)}"
                    )
                )
                if st.button("Delete", key=f"delete-{upload.key}", type="tertiary", icon=":material/delete:"):
                    link.forget_source(upload.key)
                    remove(upload, f"The table {upload.name}")
