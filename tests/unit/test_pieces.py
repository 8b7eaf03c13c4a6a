import base64
import gc
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from app.domain import pieces
from app.domain.sql.guard import judge_sql
from app.store import blobs

VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=60),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner, max_size=5),
    max_leaves=12,
)


QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module", autouse=True)
def tiny_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE", 24)
        patch.setattr(blobs, "PIECE", 24)
        patch.setattr(blobs, "SHORTEST", 20)
        yield


@QUICK
@given(VALUES)
def test_json_in_pieces_is_the_same_json(value):
    assert "".join(pieces.json_pieces(value, json.dumps)) == json.dumps(value)
    assert pieces.encoded(pieces.json_pieces(value)) == to_json(value)


@QUICK
@given(st.text(max_size=100))
def test_text_and_bytes_in_pieces_come_to_the_same(text):
    data = text.encode()
    assert pieces.joined(pieces.decoded_pieces(data)) == text
    assert pieces.sha256_of([text]) == hashlib.sha256(data).hexdigest()
    assert pieces.to_base64(data) == base64.b64encode(data).decode()
    assert pieces.from_base64(pieces.to_base64(data)) == data


@QUICK
@given(VALUES)
def test_what_is_packed_comes_back_whole(value):
    packed = blobs.pack({"value": value, "users_own": {"$blob": "", "$items": "0"}})
    assert blobs.unpack(packed.value, packed.contents) == {"value": value, "users_own": {"$blob": "", "$items": "0"}}


def test_no_piece_and_no_blob_is_long():
    value = {"text": "".join(map(str, range(1000))), "list": list(range(1000))}
    assert max(map(len, pieces.json_pieces(value))) <= 24
    packed = blobs.pack(value)
    assert max(map(len, packed.contents.values())) <= 24
    assert [list(part) for part in packed.value.values()] == [["$blob"], ["$items"]]


def test_a_long_query_leaves_no_tree_for_the_garbage_collector():
    judge_sql("SELECT 1 + 1", "postgres")
    gc.collect(0)
    gc.disable()
    try:
        assert judge_sql(f"SELECT {', '.join(['1 + 2'] * 500)}", "postgres").kind == "read"
        assert gc.collect(0) < 500
    finally:
        gc.enable()
