"""Seconds and peak memory to read a file, in a fresh process, at a usual size and at ten times that."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xlsxwriter

from benchmarks.speed import simulated

_READ = """
import sys, time
from pathlib import Path
import epivane.api, epivane.sources.reading.reader, epivane.sources.reading.files

def peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000

before, start = peak(), time.perf_counter()
try:
    outcome = repr(epivane.read(sys.argv[1]).panel)
except epivane.EpivaneError as error:
    outcome = str(error)
print(f"{time.perf_counter() - start:6.2f} s {peak() - before:6.0f} MB  {Path(sys.argv[1]).name}: {outcome[:90]}")
"""


def line_list(cases: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    onsets = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(600, size=cases), "D")
    table = pd.DataFrame({"case_id": np.arange(cases), "onset": onsets, "age": random.integers(90, size=cases)})
    return table.assign(case_id="P" + table["case_id"].astype("str"), district=random.choice(list("ABCDEFGH"), cases))


def write_tables(folder: Path) -> None:
    for regions in (350, 3500):
        table = simulated(regions, 600)
        table.to_csv(folder / f"long-{len(table)}.csv", index=False)
        table.to_parquet(folder / f"long-{len(table)}.parquet")
        table.pivot(index="region", columns="date", values="cases").to_csv(folder / f"wide-{len(table)}.csv")
        table[: len(table) // 10].to_excel(folder / f"long-{len(table) // 10}.xlsx", index=False, engine="xlsxwriter")
        line_list(len(table)).to_csv(folder / f"cases-{len(table)}.csv", index=False)


def write_refused(folder: Path) -> None:
    with xlsxwriter.Workbook(folder / "refused-stray-cell.xlsx") as book:
        book.add_worksheet().write_column("XFD1048575", [1, 2])
    content = io.BytesIO((folder / "refused-stray-cell.xlsx").read_bytes())
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/big.xml", "w") as file:
        for _ in range(1000):
            file.write(b" " * 10**6)
    (folder / "refused-1-GB-unpacked.xlsx").write_bytes(content.getvalue())
    table = simulated(350, 600).astype({"date": "str"})
    table.loc[5, "date"] = "9021-01-02"
    table.to_csv(folder / "refused-mistyped-year.csv", index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        write_tables(Path(name))
        write_refused(Path(name))
        for path in sorted(Path(name).iterdir(), key=lambda path: (path.name[:4], path.suffix, len(path.name))):
            subprocess.run([sys.executable, "-c", _READ, path], check=True)
