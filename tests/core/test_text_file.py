import pytest

from core import text_file
from core.errors import Refusal


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["", "a", "café\n\n日本 🙂\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding, newline):
    (tmp_path / "a.txt").write_text(text, encoding, newline=newline)
    assert text_file.read_text(tmp_path / "a.txt") == text


def test_a_file_is_refused_rather_than_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "LARGEST_FILE", 3)
    (tmp_path / "a.txt").write_text("four")
    with pytest.raises(Refusal, match="too large"):
        text_file.read_text(tmp_path / "a.txt")
