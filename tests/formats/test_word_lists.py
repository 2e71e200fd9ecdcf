import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipcore.common.errors import InputError
from lipcore.common.text import clean_text
from lipcore.formats.word_lists import format_word_list, parse_spoken_words, parse_word_lines, read_word_list
from lipcore.profile.model import Word

TEXT_FRAGMENTS = [*"=+-@'\",;| 07./é水", "```", "true", "word", "May"]
TEXTS = st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=5).map(lambda parts: clean_text("".join(parts), 200))
ACTIONS = st.sampled_from(["", "say", "letter é", "letter =", "letter ,", 'letter "'])
VOCABULARIES = st.lists(
    st.builds(Word, TEXTS.filter(bool), TEXTS, action=ACTIONS, urgent=st.booleans()),
    min_size=1,
    max_size=4,
    unique_by=lambda word: word.text,
)


@pytest.mark.parametrize(
    "text",
    [
        "My words\nword\nyes\nno, thanks",
        'Care\n""\nword\nyes\nno, thanks\n""',
        "sep=;\nword\nyes\nno, thanks",
        "```\nyes\nno, thanks\n```",
        "My words; Monday\n\nword\nyes\nno, thanks",
        'A\nB\n;\n"Words"\nyes\nno, thanks',
        "yes\nno, thanks\n",
        '\ufeff"yes"\r\n\r\n"no, thanks"\r\n',
        "Word\nyes;\nno, thanks;\n",
        "Words\nyes\nno, thanks",
    ],
)
def test_single_column_dialects_parse_to_the_same_words(write_table, text):
    assert read_word_list(write_table(text)) == [Word("yes"), Word("no, thanks")]


@pytest.mark.parametrize("text", ["yes\nword", "word\nyes\nword", "yes\n\nword\n"])
def test_the_heading_text_can_be_an_entry(write_table, text):
    assert read_word_list(write_table(text)) == [Word("yes"), Word("word")]


def test_a_phrase_that_contains_a_heading_is_no_header(write_table):
    assert read_word_list(write_table("urgent, please\nyes")) == [Word("urgent, please"), Word("yes")]


def test_the_output_column_is_read(write_table):
    assert read_word_list(write_table("Care\nWord;Output\nwater;Water, please\n")) == [Word("water", "Water, please")]


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("yes\nYES", "line 2.*twice"),
        ("\n\n", "0 words"),
        ("x" * 201, "longer than 200"),
        ("\n".join(map(str, range(501))), "501 words"),
        ("no\nword\nyes", "line 2: word could be a heading or a word"),
        ('yes\n"no,\nthanks"', "line 2: a quote is not closed"),
        ("a;b\nc;d", "several columns"),
        ("phrase,output\nwater,\nyes,Yes", 'line 1: the headings "phrase,output" do not include "word"'),
        ("water,Water please\nyes,Yes", "several columns"),
    ],
)
def test_invalid_word_list_error_names_the_cause(write_table, text, expected_error):
    with pytest.raises(InputError, match=expected_error):
        read_word_list(write_table(text))


@pytest.mark.parametrize("header", ["word,outputs,command", "Words,Say or type,Actions:", "word,output_text,commands"])
def test_common_variants_of_the_headings_are_applied(write_table, header):
    warnings = []
    words = read_word_list(write_table(f"{header}\nAdam,Hello,\nAgne,,call\n"), warn=warnings.append)
    assert (words, warnings) == ([Word("Adam", "Hello"), Word("Agne", action="call")], [])


def test_spoken_words_allow_repeats_and_quoted_commas():
    assert parse_spoken_words(' a, "b, c" ,a') == ["a", "b, c", "a"]
    with pytest.raises(InputError, match="empty"):
        parse_spoken_words("a,,b")


@given(VOCABULARIES, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_written_list_has_no_formula_and_round_trips(tmp_path_factory, words, separator, encoding):
    path, text, resaved = tmp_path_factory.getbasetemp() / "list.csv", format_word_list(words), io.StringIO()
    rows = list(csv.reader(text.splitlines()))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    csv.writer(resaved, delimiter=separator).writerows(rows)
    for content in (text, resaved.getvalue()):
        path.write_bytes(content.encode(encoding))
        assert read_word_list(path) == words


def test_only_cells_that_a_spreadsheet_would_alter_are_escaped():
    words = [Word(text) for text in ("007", "1/2", "3 May", "TRUE", "7", "'tis", "I have 2 cats")]
    assert format_word_list(words).split(",,,\n")[1:-1] == ["'1/2", "'3 May", "'TRUE", "7", "'tis", "I have 2 cats"]


def test_a_row_quoted_as_one_cell_is_split(tmp_path):
    (path := tmp_path / "list.csv").write_text('word,output,action\n"water,""Water, please"","\nnext one,,Next\n')
    assert read_word_list(path) == [Word("water", "Water, please"), Word("next one", action="next")]


def test_typed_words_inherit_fields_from_reference_words():
    reference_words = [Word("I'm cold", "A blanket, please."), Word("go on", action="next")]
    assert parse_word_lines("Go On!\ni’m cold\nI'm hot", reference_words) == [
        Word("Go On!", action="next"),
        Word("i’m cold", "A blanket, please."),
        Word("I'm hot"),
    ]


def test_a_turkish_alphabet_keeps_its_two_letters_i_apart(tmp_path):
    (path := tmp_path / "list.csv").write_text("word,action\nIsparta,letter I\nİzmir,letter İ\n", encoding="utf-8")
    words = read_word_list(path)
    assert [word.action for word in words] == ["letter ı", "letter i"]
    path.write_text(format_word_list(words), encoding="utf-8")
    assert read_word_list(path) == words


def read_urgent_cell(directory, cell):
    (path := directory / "list.csv").write_text(f"word;Urgent?\nhelp;{cell}\n;FALSE\n", encoding="utf-8")
    (word,) = read_word_list(path)
    return word.urgent


@pytest.mark.parametrize("cell", ["yes", " Yes ", "y", "TRUE", "'TRUE", "1", "1,0", "x", "Ｘ", "✔️", "VRAI", "Sí", "ja"])
def test_cells_that_set_the_flag(tmp_path, cell):
    assert read_urgent_cell(tmp_path, cell) is True


@pytest.mark.parametrize("cell", ["", "no", "N", "FALSE", "0", "0.0", "-", "FAUX", "não", "onwaar"])
def test_cells_that_leave_the_flag_unset(tmp_path, cell):
    assert read_urgent_cell(tmp_path, cell) is False


@pytest.mark.parametrize("cell", ["maybe", "2", "yes no", "10"])
def test_any_other_cell_is_an_error(tmp_path, cell):
    with pytest.raises(InputError, match=f'line 2: the column "urgent" holds "{cell}"'):
        read_urgent_cell(tmp_path, cell)
