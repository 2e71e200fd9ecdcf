import json

import pytest

from lipspike.__main__ import main


@pytest.fixture
def run_cli(capsys):
    """Run the CLI in-process and check its exit status. Return stderr on failure, else stdout, parsed with --json."""

    def run_command(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        out, err = capsys.readouterr()
        assert len(err.splitlines()) == bool(status) and "unexpected" not in err
        return err if status else [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out

    return run_command
