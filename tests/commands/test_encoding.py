import os
import subprocess
import sys


def test_redirected_output_is_utf8_on_any_code_page():
    script = r"from lipspike.__main__ import main; main(['\u6c34\xe9']); print('\u6c34\xe9')"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    completed_process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert "水é".encode() in completed_process.stdout and "水é".encode() in completed_process.stderr
