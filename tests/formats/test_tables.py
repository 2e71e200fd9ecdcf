"""Behavior that manifests and word lists share."""

import contextlib
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lipcore.common.errors import InputError
from lipcore.formats.manifest import read_manifest
from lipcore.formats.word_lists import read_word_list

reuse_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)


@pytest.mark.parametrize("read_file", [read_manifest, read_word_list])
@pytest.mark.parametrize(
    ("filler", "expected_error"), [("\n", None), (",,\n", None), ("a\n", "100,000 rows"), ("a,", "longer")]
)
def test_a_table_takes_little_more_memory_than_its_size(write_table, read_file, filler, expected_error):
    path = write_table("file,word\na.mp4,x\n" + filler * (4_000_000 // len(filler)))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=expected_error) if expected_error else contextlib.nullcontext():
            assert len(read_file(path)) == 1
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("read_file", "text", "expected"),
    [
        (read_word_list, "word,ouptut,action,empty\na,b,,", 'the column "ouptut" was ignored'),
        (read_word_list, "word,outputs,output\na,b,c", 'the column "outputs" was ignored'),
        (read_word_list, "word,,output,sortie\na,,b\nc,d,e,f", 'the columns (no heading), "sortie" were ignored'),
        (read_manifest, "file,word,from,to,urgent\na.mp4,x,1,2,yes", 'the column "urgent" was ignored'),
    ],
)
def test_ignored_columns_are_named(write_table, read_file, text, expected):
    warnings = []
    assert read_file(write_table(text), warn=warnings.append)
    assert [expected in warning for warning in warnings] == [True]


@reuse_tmp_path
@given(
    st.lists(st.sampled_from([*',;\t"\n\r\0 -.e1', "file", "word", "start", "end", "output", "inf", "é"])).map("".join)
)
def test_fuzzed_text_parses_or_raises_input_error(write_table, text):
    for content in (text, "file,word,start,end\na," + text):
        with contextlib.suppress(InputError):
            assert all(
                row.file and (row.end is None or row.end > (row.start or 0))
                for row in read_manifest(write_table(content))
            )
        with contextlib.suppress(InputError):
            assert all(word.text.strip() for word in read_word_list(write_table(content)))
