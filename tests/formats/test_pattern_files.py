import pytest

from lipcore.formats.pattern_files import read_patterns

CARE_PATTERN = "my (head|chest|left leg) (hurts|itches) [a lot]"


@pytest.mark.parametrize(
    "text",
    [
        "{0}\n{1}",
        "\ufeff{0}\r\n\r\n  {1}  \r\n",
        'My sentences\n\nPatterns\n"{0}",,\n,,\n{1},,\n',
        "# care; numbers\n{0}\n{1}\n{0}\n",
    ],
)
def test_file_dialects_parse_to_the_same_patterns(tmp_path, text):
    (tmp_path / "p.txt").write_bytes(text.format(CARE_PATTERN, "(one|two)+").encode())
    assert read_patterns(tmp_path / "p.txt") == (CARE_PATTERN, "(one|two)+")
