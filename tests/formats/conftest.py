import pytest


@pytest.fixture
def write_table(tmp_path):
    def write_file(text):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "table.csv"

    return write_file
