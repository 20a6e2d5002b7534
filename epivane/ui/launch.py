"""Starting the app for one person, on loopback."""

import importlib
import os
import threading

from streamlit.web.cli import main as streamlit

from epivane.core.paths import APP_ROOT, ONE_PERSON
from epivane.sources.reading.choices import LOCAL


def launch(port: int | None, open_browser: bool) -> None:
    os.environ[ONE_PERSON] = "1"
    arguments = ["run", str(APP_ROOT / "app.py"), "--server.address=127.0.0.1"]
    # Otherwise a web page could point its own name at loopback, and read the user's uploads.
    arguments += ["--server.allowedHosts=127.0.0.1", "--server.allowedHosts=localhost"]
    arguments.append(f"--server.maxUploadSize={LOCAL.file_bytes // 10**6}")
    arguments += [f"--server.port={port}"] if port else []
    arguments += [] if open_browser else ["--server.headless=true"]
    threading.Thread(target=importlib.import_module, args=("altair",), daemon=True).start()  # while the browser opens
    streamlit(arguments, prog_name="streamlit")
