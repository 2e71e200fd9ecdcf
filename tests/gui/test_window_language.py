import os
import subprocess
import sys

import pytest

# Runs in a subprocess, because Qt reads the system's language once, and a translator stays installed.
SCRIPT = """
from PySide6.QtWidgets import QApplication, QMessageBox
from lipcore.common.i18n import _
from lipspike.gui.launch import install_translations

install_translations(application := QApplication([]))
box = QMessageBox(standardButtons=QMessageBox.StandardButton.Cancel)
print(_("Engine"), box.buttons()[0].text().replace("&", ""))
"""


@pytest.mark.parametrize(
    ("system_languages", "requested_language", "expected_text"),
    [("de:fr_CA", "", "Moteur Annuler"), ("fr", "es", "Motor Cancelar"), ("de", "", "Engine Cancel")],
)
def test_application_and_qt_text_use_the_same_language(system_languages, requested_language, expected_text):
    if not requested_language and sys.platform != "linux":
        pytest.skip("only Linux takes the system's language from the environment")
    environment = os.environ | {
        "LC_ALL": "C.UTF-8",
        "LANGUAGE": system_languages,
        "LIPSPIKE_LANGUAGE": requested_language,
    }
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True).strip() == expected_text
