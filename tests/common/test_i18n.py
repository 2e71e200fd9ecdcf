import ast
import re
import runpy
import string
import subprocess
import sys

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from lipcore.common import i18n
from lipcore.common.i18n import CATALOG_DIRECTORY, _, ngettext, set_language

UPDATE_SCRIPT = runpy.run_path(str(CATALOG_DIRECTORY / "update.py"))
SHIPPED_LANGUAGES = sorted(path.stem for path in CATALOG_DIRECTORY.glob("*.po"))
PLURAL_MESSAGE = (
    "Delete “{name}” and its {count} take? This cannot be undone.",
    "Delete “{name}” and its {count} takes? This cannot be undone.",
)


@pytest.fixture(autouse=True)
def reset_language():
    yield
    set_language([])


@pytest.fixture(scope="module")
def marked_messages():
    return UPDATE_SCRIPT["extract_messages"]()


def read_catalog(po_path):
    with po_path.open("rb") as po_file:
        return read_po(po_file)


def list_translated_entries(code):
    """Return (singular, plural or "", translations) for each translated entry of a shipped catalog."""
    return [
        (*entry.id, entry.string) if entry.pluralizable else (entry.id, "", [entry.string])
        for entry in read_catalog(CATALOG_DIRECTORY / f"{code}.po")
        if entry.id and UPDATE_SCRIPT["is_translated"](entry)
    ]


def get_placeholders(text):
    return {field[1:] for field in string.Formatter().parse(text) if field[1] is not None}


def count_mnemonics(text):
    return len(re.findall(r"&\w", text.replace("&&", "")))


@pytest.mark.parametrize("code", SHIPPED_LANGUAGES)
def test_every_marked_message_is_translated(marked_messages, code):
    translated = {(singular, plural) for singular, plural, _texts in list_translated_entries(code)}
    assert translated == set(marked_messages.items()), (
        "run resources/translations/update.py, and translate what it lists"
    )


@pytest.mark.parametrize("code", SHIPPED_LANGUAGES)
def test_translations_keep_placeholders_and_mnemonics(code):
    for singular, plural, texts in list_translated_entries(code):
        singular_fields, plural_fields = get_placeholders(singular), get_placeholders(plural or singular)
        for text in texts:
            assert singular_fields & plural_fields <= get_placeholders(text) <= singular_fields | plural_fields, text
            assert count_mnemonics(text) == count_mnemonics(singular), text
            assert not re.search(r"&[^\W\da-zA-Z]", text), f"not every keyboard has the mnemonic of {text}"


def test_the_extractor_sees_each_message_as_python_does(marked_messages):
    """It reads tokens, so it misses a call inside an f-string, and joins the two texts of `_("a" if x else "b")`."""
    literal_messages = set()
    for path in (path for directory in UPDATE_SCRIPT["SOURCE_DIRECTORIES"] for path in directory.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_", "ngettext"):
                assert not isinstance(node.args[0], ast.JoinedStr), f"{path}:{node.lineno} translates an f-string"
                if isinstance(node.args[0], ast.Constant):
                    literal_messages.add(node.args[0].value)
    assert literal_messages == set(marked_messages)


@pytest.mark.parametrize(
    ("requested_languages", "code", "text"),
    [
        (["fr-CA"], "fr", "Moteur"),
        (["FR_fr.UTF-8"], "fr", "Moteur"),
        (["fr.UTF-8"], "fr", "Moteur"),
        (["de", "es-419", "fr"], "es", "Motor"),
        (["en-GB", "fr"], "en", "Engine"),
        (["de", "C", ""], "en", "Engine"),
        (["../translations/fr"], "en", "Engine"),
        ([], "en", "Engine"),
    ],
)
def test_the_first_language_that_is_known_is_used(requested_languages, code, text):
    set_language(["es"])
    assert (set_language(requested_languages), _("Engine")) == (code, text)


@pytest.mark.parametrize(
    ("code", "nouns"),
    [("en", ["takes", "take", "takes"]), ("fr", ["prise", "prise", "prises"]), ("es", ["tomas", "toma", "tomas"])],
)
def test_plurals_follow_the_language(code, nouns):
    set_language([code])
    assert [re.findall(r"{count} (\w+)", ngettext(*PLURAL_MESSAGE, count))[0] for count in (0, 1, 2)] == nouns


def test_a_core_error_arrives_in_french_without_qt(tmp_path):
    script = """
import pathlib, sys, lipcore
from lipcore.common.i18n import set_language

for requested_languages in ([], ["fr-FR"]):
    set_language(requested_languages)
    try:
        lipcore.load_profile(pathlib.Path("absent.lipspike"))
    except lipcore.LipSpikeError as error:
        print(error)
assert "PySide6" not in sys.modules
"""
    command = [sys.executable, "-X", "utf8", "-c", script]
    english, french = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").splitlines()
    assert english.startswith("there is no profile at ")
    assert french.startswith("il n'y a pas de profil à l'emplacement ")


def test_an_update_keeps_translations_adds_new_messages_and_drops_old_ones(tmp_path, monkeypatch):
    (tmp_path / "menu.py").write_text('_("Kept"), N_("New"), ngettext("{n} take", "{n} takes", n), print("Plain")')
    po_path = tmp_path / "pl.po"
    UPDATE_SCRIPT["update_catalog"](po_path, {})
    with po_path.open("a") as po_file:
        po_file.write('msgid "Kept"\nmsgstr "Zachowane"\n\nmsgid "Gone"\nmsgstr "Nie ma"\n')
    UPDATE_SCRIPT["update_catalog"](po_path, UPDATE_SCRIPT["extract_messages"]([tmp_path]))
    assert [(entry.id, entry.string) for entry in read_catalog(po_path) if entry.id] == [
        ("Kept", "Zachowane"),
        ("New", ""),
        (("{n} take", "{n} takes"), ("", "", "")),
    ]
    monkeypatch.setattr(i18n, "CATALOG_DIRECTORY", tmp_path)
    assert set_language(["pl"]) == "pl"
    assert (_("Kept"), _("New"), ngettext("{n} take", "{n} takes", 5)) == ("Zachowane", "New", "{n} takes")


def test_an_mo_file_is_used_unless_there_is_a_po_file(tmp_path, monkeypatch):
    monkeypatch.setattr(i18n, "CATALOG_DIRECTORY", tmp_path)
    with (tmp_path / "fr.mo").open("wb") as mo_file:
        write_mo(mo_file, read_catalog(CATALOG_DIRECTORY / "fr.po"))
    assert (set_language(["fr"]), _("Engine")) == ("fr", "Moteur")
    edited_source = (CATALOG_DIRECTORY / "fr.po").read_text("utf-8").replace('"Moteur"', '"Modèle"')
    (tmp_path / "fr.po").write_text(edited_source, "utf-8")
    assert (set_language(["fr"]), _("Engine")) == ("fr", "Modèle")
