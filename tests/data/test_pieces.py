"""A file is read a piece at a time, and where the pieces end must not matter."""

import pytest

from hushrec.data import files

TEXT = "Loans\r\n\r\nuser,item\r\n" + "u,a\r\n" * 5 + 'Zoë,"caf\u20ac"\rv,b'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("size", [16, 17, 18, 19, 23])
def test_any_size_of_piece(read, monkeypatch, encoding, size):
    monkeypatch.setattr(files, "PIECE_BYTES", size)
    events = read(TEXT.encode(encoding))
    assert (events.users, events.items, len(events)) == (["Zoë", "u", "v"], ["a", "b", "caf€"], 7)


def test_an_encoding_that_changes_midway_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(files, "PIECE_BYTES", 16)
    content = ("user,item\né,a\n" + "u,a\n" * 9).encode() + "é,b\n".encode("cp1252")
    assert "line 12: not UTF-8" in refusal(content)
