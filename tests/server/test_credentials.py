import pytest

from sandcert import UsageError
from sandcert_reference.server.credentials import E2B_VARIABLE, credential


@pytest.fixture(autouse=True)
def unset(monkeypatch):
    monkeypatch.delenv(E2B_VARIABLE, raising=False)


def test_a_made_credential_is_kept_and_only_its_place_is_said(tmp_path):
    said, file = [], tmp_path / "e2b_api_key"
    made = credential(tmp_path, E2B_VARIABLE, said.append)
    file.write_text(f"{made}\r\n", encoding="utf-8-sig")  # as an editor may save it

    assert credential(tmp_path, E2B_VARIABLE, said.append) == made
    assert said == [f"E2B_API_KEY is in {file}"] * 2


def test_an_emptied_file_is_not_an_empty_credential(tmp_path):
    (tmp_path / "e2b_api_key").write_text("\n")
    with pytest.raises(UsageError, match="is empty"):
        credential(tmp_path, E2B_VARIABLE, print)
