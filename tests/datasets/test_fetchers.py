import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.datasets import reviews, stories

JUDGES = ["Beluga-13B", "OrcaPlatypus", "Mistral-7B", "Llama-13B", "ChatGPT"]


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serves a folder on the loopback address, and returns the keywords that fetch from it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(folder):
        server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return {"base_url": f"http://127.0.0.1:{server.server_port}", "cache": tmp_path / "cache"}

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def publish(serve, tmp_path, monkeypatch):
    """Serves small stand-ins for a set's files, and makes the fetcher expect their checksums."""

    def start(module, files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
            monkeypatch.setitem(module.CHECKSUMS, name, hashlib.sha256(text.encode()).hexdigest())
        return serve(tmp_path)

    return start


@pytest.fixture
def small_reviews(publish):
    files = {
        "answers.txt": "0.6 999999999 \n0.4 0.5 \n999999999 0.9 \n",
        "labels_train_amt.txt": "0.5\n0.4\n1\n",
        "labels_test.txt": "0.1\n0.2\n",
        "data_train_amt.txt": "2 0:1 1:3\n2 1:1 2:2\n1 3:4\n",
        "data_test.txt": "2 1:1 2:2\n1 9:1\n",
    }
    return publish(reviews, files)


def test_movie_reviews(small_reviews):
    data = bw.datasets.movie_reviews(n_components=2, **small_reviews)
    np.testing.assert_array_equal(data.panel.to_wide(), [[0.6, np.nan], [0.4, 0.5], [np.nan, 0.9]])
    assert data.truth.to_dict() == {1: 0.5, 2: 0.4, 3: 1.0}
    assert data.test_truth.to_dict() == {4: 0.1, 5: 0.2}
    assert np.isnan(data.panel.gold).all()
    # Review 4 has the words of review 2, and review 5 has only a word unseen in training.
    assert data.panel.features.loc[2].abs().max() > 0.1
    np.testing.assert_allclose(data.test_features, [data.panel.features.loc[2], [0, 0]], atol=1e-9)


def test_hanna_picks_the_criterion_and_prompt(publish):
    columns = {"Model": ["Human", "GPT"], "Empathy": ["[1, 2]", "[3]"]}
    columns |= {"Text length ¤§": ["[10, 20]", "[30]"], "BLEU Ξ§": ["[0, 0]", "[0]"]}
    for j, judge in enumerate(JUDGES):
        columns[f"{judge} EM 1"] = ["[0, 0]", "[0]"]
        columns[f"{judge} EM 2"] = [f"[{j}, 4]", "[5]"]
    source = publish(stories, {stories.FILE: pd.DataFrame(columns).to_csv(index=False)})
    data = bw.datasets.hanna("empathy", prompt=2, **source)
    np.testing.assert_array_equal(data.panel.to_wide(), [range(5), [4] * 5, [5] * 5])
    assert data.panel.features.to_dict("list") == {"text_length": [10, 20, 30]}
    assert data.truth.tolist() == [1, 2, 3]
    assert data.groups.tolist() == ["Human", "Human", "GPT"]


def test_a_second_call_uses_the_cache(small_reviews, tmp_path):
    bw.datasets.movie_reviews(n_components=0, **small_reviews)
    (tmp_path / "answers.txt").unlink()
    assert bw.datasets.movie_reviews(n_components=0, **small_reviews).panel.n_labels == 4


def test_a_changed_file_is_refused(small_reviews, tmp_path):
    (tmp_path / "answers.txt").write_text("0.1 0.1\n")
    with pytest.raises(ValueError, match="SHA256"):
        bw.datasets.movie_reviews(**small_reviews)
    assert not (tmp_path / "cache" / "answers.txt").exists()


def test_a_failed_download_says_where_a_copy_goes(serve, tmp_path):
    with pytest.raises(OSError, match=r"404.*put a copy of the file in .*cache"):
        bw.datasets.hanna(**serve(tmp_path))


def test_an_unknown_criterion_lists_the_known(serve, tmp_path):
    with pytest.raises(ValueError, match=r"'coherence'.*got 'style'"):
        bw.datasets.hanna("style", **serve(tmp_path))


def assert_matches_tidy_set(data, folder):
    labels = pd.read_csv(folder / "labels.csv").pivot(index="item", columns="expert")["label"]
    pd.testing.assert_frame_equal(data.panel.to_wide(), labels, check_like=True, atol=1e-4)
    truth = pd.read_csv(folder / "truth.csv", index_col="item")["truth"]
    pd.testing.assert_series_equal(data.truth, truth)


def test_real_movie_reviews(serve, real_data):
    data = bw.datasets.movie_reviews(n_components=3, **serve(real_data / "raw"))
    folder = real_data / "movie_reviews"
    assert_matches_tidy_set(data, folder)
    test_truth = pd.read_csv(folder / "test_truth.csv", index_col="item")["truth"]
    pd.testing.assert_series_equal(data.test_truth, test_truth)
    for features, name in [
        (data.panel.features, "features"),
        (data.test_features, "test_features"),
    ]:
        tidy = pd.read_csv(folder / f"{name}.csv", index_col="item")
        assert (features.corrwith(tidy[features.columns]).abs() > 0.95).all()


def test_real_hanna(serve, real_data):
    data = bw.datasets.hanna(**serve(real_data / "raw"))
    folder = real_data / "hanna_coherence"
    assert_matches_tidy_set(data, folder)
    features = pd.read_csv(folder / "features.csv", index_col="item")
    pd.testing.assert_frame_equal(data.panel.features.astype(float), features, atol=1e-6)
    assert data.groups.value_counts().tolist() == [96] * 11
