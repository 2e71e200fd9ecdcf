import pytest

from lipcore.common.errors import InputError
from lipcore.formats.manifest import read_manifest

CANONICAL_MANIFEST = 'file,word,start,end\na b.mp4,"oui, ça va",1.5,2\nb.mp4,水,,\n'


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_MANIFEST,
        "\ufeff" + CANONICAL_MANIFEST.replace("\n", "\r\n"),
        CANONICAL_MANIFEST.replace("\n", "\r"),
        "My takes\n\n" + CANONICAL_MANIFEST.replace("\nb", "\n,,,\nb") + "\n\n",
        CANONICAL_MANIFEST.replace("start,end", "start time,end time"),
        CANONICAL_MANIFEST.replace("start,end", "Begin (s),stop_sec"),
        CANONICAL_MANIFEST.replace("start,end", "from,to"),
        "sep=;\nFile;Word;Start;End\na b.mp4;oui, ça va;1,5;2\nb.mp4;水;;\n",
        "END\t word \tnote\tfile\tstart\n2\toui, c\u0327a va\tx\ta b.mp4\t1.5\n\t水\t\tb.mp4\n",
    ],
)
def test_manifest_dialects_parse_to_the_same_rows(write_table, tmp_path, text):
    rows = [row[1:5] for row in read_manifest(write_table(text))]
    assert rows == [(tmp_path / "a b.mp4", "oui, ça va", 1.5, 2), (tmp_path / "b.mp4", "水", None, None)]


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("", 'column called "file"'),
        ("file,word\n", "no rows"),
        ("file\na.mp4", 'line 2: the column "word"'),
        ("file,word,start,end\na.mp4,x,2,1", "not after start"),
        ("file,word,start,end\na.mp4,x,nan,1", "not a time"),
        ("file,word,start,end\na.mp4,x,1000,1500", "times are in seconds"),
        ("file,word,start,end\na.mp4,x,1,5,2,5", "more cells than columns"),
        ("file,word,start_ms,end_ms\na.mp4,x,900,1700", '"start_ms", "end_ms"'),
        ("file,word,début,fin\na.mp4,x,0.9,1.7", '"début", "fin"'),
        ("file,word,von,bis\na.mp4,x,1,2\na.mp4,x,3,4", '"von", "bis"'),
        ("file,word,start,duration\na.mp4,x,1,1", '"duration"'),
        ("file,word,from,begin\na.mp4,x,1,2", 'both "from" and "begin"'),
        ("file,word\na.mp4,x\na.mp4,y", "several words in a.mp4"),
        ("file,word\n\n,\na.mp4,", "line 4"),
        ("file,word,Word\na,b,c", "two columns"),
        ("file,word\na.mp4,ça".encode("cp1252"), "not UTF-8"),
    ],
)
def test_invalid_manifest_error_names_the_cause(write_table, text, expected_error):
    with pytest.raises(InputError, match=expected_error):
        read_manifest(write_table(text), need_words=True)


def test_unrelated_numeric_columns_are_not_times(write_table):
    rows = read_manifest(write_table("id,age,file,word,note,score\n1,70,a.mp4,x,,0.5\n2,80,b.mp4,y,,0.7"))
    assert [(row.word, row.start, row.end) for row in rows] == [("x", None, None), ("y", None, None)]


def test_a_heading_of_repeated_filler_words_does_not_backtrack_exponentially(write_table):
    assert len(read_manifest(write_table(f"file,word,{'secs' * 200}?x\na.mp4,x,note"))) == 1
