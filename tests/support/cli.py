"""Runs the `awps` command in a directory, and checks its exit status."""

import io
import subprocess
import sys
import warnings

import pytest

from awps_sql.cli import main


def run_cli(directory, *arguments, status=0):
    """Runs in this process, which saves the imports and the translation of the stage files."""
    command = ["awps", *map(str, arguments)]
    streams = {
        name: io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for name in ("stdout", "stderr")
    }
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.chdir(directory)
        patch.setenv("COLUMNS", "100")
        for name, value in {"argv": command, **streams}.items():
            patch.setattr(sys, name, value)
        with pytest.raises(SystemExit) as caught:
            main()
    stdout, stderr = (stream.buffer.getvalue().decode() for stream in streams.values())
    assert (caught.value.code or 0) == status, stderr
    return subprocess.CompletedProcess(command, status, stdout, stderr)


def run_cli_process(directory, *arguments, status=0, **options):
    """For a test of pipes, file locks or resource limits. `options` are those of `subprocess.run`."""
    command = [sys.executable, "-m", "awps_sql", *map(str, arguments)]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, **options)
    assert process.returncode == status, process.stderr
    assert "Traceback" not in process.stderr
    return process
