"""What only shows through `qiime`: messages, progress and Ctrl-C."""

import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

QIIME = Path(sys.executable).with_name("qiime")


@pytest.fixture
def start(artifacts, tmp_path):
    """Start an action on the study, with its output in the folder `out`."""
    artifacts["table"].save(str(tmp_path / "table.qza"))
    artifacts["metadata"].save(str(tmp_path / "metadata.tsv"))
    (tmp_path / "out").mkdir()
    files = "--i-table table.qza --m-metadata-file metadata.tsv --o-results out/results.qza"
    started = []

    def start(words, stderr=subprocess.STDOUT):
        process = subprocess.Popen(
            [QIIME, "condassoc", *words.split(), *files.split()],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            # A job in a shell's background ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


def test_bad_input_gives_its_message_and_no_file(start, tmp_path):
    process = start("ldm --p-outcome respones")
    output = process.communicate()[0]
    assert process.returncode == 1
    assert "Did you mean 'response'?" in output
    assert "Traceback" not in output
    assert not any((tmp_path / "out").iterdir())


def test_verbose_shows_each_note_once(start, tmp_path):
    process = start("community --p-outcome response --p-covariates age --verbose")
    assert process.communicate()[0].count("Left out 1 sample: missing value in column 'age'") == 1
    assert (tmp_path / "out" / "results.qza").exists()


def test_a_long_run_shows_progress_and_stops_on_ctrl_c(start, tmp_path):
    process = start("ldm --p-outcome response --p-permutations 10000000 --p-threads 2 --verbose")
    assert any("% done" in line for line in process.stdout)
    process.send_signal(signal.SIGINT)
    assert "Aborted!" in process.communicate()[0]
    assert process.returncode == 1
    assert not any((tmp_path / "out").iterdir())


def test_a_terminal_gets_the_bar_without_verbose(start):
    screen, terminal = pty.openpty()
    process = start("ldm --p-outcome response --p-permutations 10000000", stderr=terminal)
    os.close(terminal)  # so that reading fails once the command has ended
    shown = b""
    while b" left (ldm: " not in shown:
        assert select.select([screen], [], [], 120)[0], shown
        shown += os.read(screen, 1000)
    os.close(screen)
    assert b"% |" in shown
    process.kill()
    assert process.stdout.read() == ""
