"""These tests fetch all-MiniLM-L6-v2 (90 MB) from the Hugging Face hub."""

import shutil

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import snapshot_download
from numpy.testing import assert_allclose

from coarselearn import PLLOG, InputError, Standardized, embed, load, save
from coarselearn.features.encoding import Encoding

NAME = "Xenova/all-MiniLM-L6-v2"
TABLE = pd.DataFrame(
    {"note": ["the dog barks", "a cat sleeps all day", "the bank raised rates", "my loan is due"]}
)


@pytest.fixture(scope="module")
def embedded():
    return embed(TABLE, NAME)


@pytest.fixture
def folder(tmp_path):
    files = snapshot_download(NAME, allow_patterns=["onnx/model.onnx", "tokenizer.json"])
    return shutil.copytree(files, tmp_path / "encoder")


def test_similarities_are_those_that_the_authors_publish():
    # From the quickstart of Sentence Transformers, for this encoder.
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    vectors = np.stack(embed(pd.DataFrame({"a": texts}), "all-MiniLM-L6-v2")["a (embedded)"])
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    assert_allclose(vectors @ vectors.T, expected, atol=2e-4)


def test_a_saved_model_embeds_new_text_by_itself(embedded, tmp_path):
    model = Standardized(PLLOG()).fit(embedded, ["pet", "pet", "money", "money"])
    save(model, tmp_path / "a.model")
    model = load(tmp_path / "a.model")
    new = pd.DataFrame({"note": ["puppies", "mortgage interest"]})
    assert model.predict(new).tolist() == ["pet", "money"]
    assert_allclose(model.predict_proba(TABLE), model.predict_proba(embedded), atol=1e-5)


def test_embeddings_last_through_a_parquet_file_and_a_slice(embedded, tmp_path):
    embedded.to_parquet(tmp_path / "a.parquet")
    encoding = Encoding.learn(pd.read_parquet(tmp_path / "a.parquet").iloc[[0, 2]])
    assert encoding.kinds == {"note": "text"}
    assert encoding.encoder.source == NAME
    assert encoding.encode(pd.DataFrame({"note": [None, "word " * 2000]})).shape == (2, 384)
    assert encoding.encode(embedded[:0]).shape == (0, 384)


def test_a_copy_is_accepted_and_another_encoder_is_refused(embedded, folder):
    encoding = Encoding.learn(embedded)
    encoding.use_encoder(folder)
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes().replace(b'"dog"', b'"dogg0"'))
    with pytest.raises(InputError, match="is another"):
        encoding.encode(TABLE)
    with pytest.raises(InputError, match="is another"):
        Encoding.learn(embedded).use_encoder(folder)
    with pytest.raises(InputError, match="is another"):
        Encoding.learn(embedded).encode(embed(TABLE, folder))


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(InputError, match="no column of text"):
        embed(pd.DataFrame({"a": [1, 2]}), NAME)
    with pytest.raises(InputError, match="is not there"):
        embed(TABLE, tmp_path / "gone")
    with pytest.raises(InputError, match=r"needs the files tokenizer\.json"):
        embed(TABLE, tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(InputError, match="damaged"):
        embed(TABLE, tmp_path)
