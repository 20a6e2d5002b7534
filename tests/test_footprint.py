"""What our own processes leave out of memory. Each test needs a process that has not yet loaded torch."""

import platform
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

import epivane
from epivane.core.paths import APP_ROOT, ONE_PERSON

PUT_OFF = "from epivane.models.compiler import put_off_compiler; put_off_compiler()"


def printed(*lines):
    script = "\n".join(("import sys, epivane", *lines))
    return subprocess.check_output([sys.executable, "-c", script], cwd=APP_ROOT, text=True).split()


def test_training_and_explaining_load_no_compiler_and_no_plotting_and_give_the_same_numbers():
    *medians, loaded = printed(
        PUT_OFF,
        "print(*epivane.forecast('sample').median[:, -1])",
        "epivane.Attribution(epivane.situation('sample')).run().answer",
        "print(','.join(each for each in ('captum', 'sympy', 'matplotlib', 'triton') if sys.modules.get(each)))",
    )
    assert loaded == "captum"
    assert_allclose(list(map(float, medians)), epivane.forecast("sample").median[:, -1], 1e-3)


@pytest.mark.parametrize("first", ["", "import torch._dynamo.config"])
def test_code_that_wants_the_compiler_still_gets_it(first):
    compiled = "print(torch.compile(lambda x: 2 * x, backend='eager')(torch.ones(3)).sum().item())"
    assert printed(PUT_OFF, "import torch, pytorch_lightning", first, compiled) == ["6.0"]


def test_a_users_own_session_keeps_the_real_compiler():
    assert printed("epivane.forecast('sample')", "print(type(sys.modules['torch._dynamo']).__name__)") == ["module"]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's processes hand pages back")
def test_pages_that_are_handed_back_leave_memory_and_read_the_same(tmp_path, monkeypatch):
    monkeypatch.delenv(ONE_PERSON, raising=False)
    before, after, is_same, least = printed(
        "import mmap, os, psutil",
        "from epivane.ui import heap",
        f"file, content = open({str(tmp_path / 'library')!r}, 'w+b'), os.urandom(4_000_000)",
        "file.write(content); file.flush(); os.fsync(file.fileno())",
        "mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ); mapped[:]",
        "held = lambda: sum(each.rss for each in psutil.Process().memory_maps() if each.path == file.name)",
        "print(held()); heap.hand_back_code(file.name); print(held(), mapped[:] == content)",
        "mapped.madvise(21); print(held())",
    )
    if int(least) > 1_000_000:
        pytest.skip("this file system keeps its files in memory")
    assert int(after) < 1_000_000 < int(before)
    assert is_same == "True"


def test_a_shared_servers_brief_is_the_same_and_leaves_its_javascript_engine_out_of_the_process():
    assert printed(
        "from epivane.brief import brief",
        "from epivane.ui.downloads import brief_of",
        "situations = [epivane.situation('sample', region=name) for name in ('Ohio', 'Utah')]",
        "outcomes = [epivane.WhatIf(each, model='last-value').run() for each in situations]",
        "apart = brief_of(outcomes, ())",
        "print('vl_convert' in sys.modules, apart == brief(outcomes, ()), 'vl_convert' in sys.modules)",
    ) == ["False", "True", "True"]
