"""The built-in data sets, and the real download code against a server on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from coarselearn.common.errors import InputError
from coarselearn.datasets import builtin
from coarselearn.datasets.builtin import load_builtin, load_split
from coarselearn.datasets.catalog import BUILTIN, Download, installed_version
from coarselearn.datasets.download import fetch

CONTENT = b"made-up bytes " * 1000
CARRIED = [name for name, known in BUILTIN.items() if not known.downloads]


@pytest.fixture
def server():
    """Gives the answers in `script` in turn, and the whole file once there are no more."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = site.script.pop(0) if site.script else "whole"
            site.requests += 1
            self.send_response(503 if answer == "busy" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"half": CONTENT[:5000], "other": CONTENT[::-1]}.get(answer, CONTENT))

        def log_message(self, *arguments):
            pass

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.script, site.requests = [], 0
    url = f"http://127.0.0.1:{site.server_port}/remote.mat"
    site.file = Download("set.mat", url, hashlib.sha256(CONTENT).hexdigest())
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    site.shutdown()
    site.server_close()


def test_a_download_is_retried_shows_progress_and_is_kept(server, tmp_path, capsys):
    server.script = ["busy", "half"]
    assert fetch(server.file, tmp_path).read_bytes() == CONTENT
    assert "100%" in capsys.readouterr().err
    fetch(server.file, tmp_path)
    assert server.requests == 3


@pytest.mark.parametrize("answer", ["busy", "half", "other"])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(server, tmp_path, answer):
    server.script = [answer]
    with pytest.raises(InputError) as raised:
        fetch(server.file, tmp_path, retries=0)
    assert server.file.url in str(raised.value) and str(tmp_path / "set.mat") in str(raised.value)
    assert not list(tmp_path.iterdir())


def test_the_mirror_comes_first_and_is_checked(server, tmp_path):
    (tmp_path / "set.mat").write_bytes(CONTENT)
    assert fetch(server.file, tmp_path / "one", mirror=tmp_path).read_bytes() == CONTENT
    (tmp_path / "set.mat").write_bytes(b"other")
    with pytest.raises(InputError, match="does not have the SHA-256"):
        fetch(server.file, tmp_path / "two", mirror=tmp_path)
    assert server.requests == 0
    assert fetch(server.file, tmp_path / "three", mirror=tmp_path / "empty").read_bytes() == CONTENT


@pytest.mark.parametrize("name", CARRIED)
def test_the_catalog_describes_the_data(name):
    known, data = BUILTIN[name], load_builtin(name)
    assert data.features.shape == (known.rows, known.features)
    assert list(data.features) == list(known.columns or (f"x{i}" for i in range(known.features)))
    assert data.labels.nunique() == known.classes and data.labels.notna().all()
    assert known.groups == (data.shares and len(data.shares.ids))


def test_each_part_of_a_fixed_split_has_its_own_rows_shares():
    parts = load_split("insured")
    assert [len(part.features) for part in parts] == [17817, 4455]
    for part in parts:
        assert part.shares.averaging @ part.labels == pytest.approx(part.shares.shares[:, 1])
        assert not part.shares.cut.any()


def test_the_music_data_hides_the_genre_from_features_and_votes(tmp_path):
    def songs(*ids):
        return "id,feature0,class\n" + "".join(f"{id},1,{id.split('.')[0]}\n" for id in ids)

    answers = "WorkerID,Input.song,Input.true_label,Answer.pred_label\rann,pop.2,pop,jazz"
    paths = [tmp_path / name for name in "abc"]
    for path, text in zip(paths, [songs("jazz.1", "pop.2"), songs("pop.3"), answers], strict=True):
        path.write_text(text)
    data = builtin._music(*paths)
    assert list(data.features) == ["x0"] and data.ids is None
    assert data.votes.classes.tolist() == ["jazz"]
    assert data.votes.tally().tolist() == [[0], [1], [0]]


def test_a_missing_package_names_the_extra():
    with pytest.raises(InputError, match=r"coarselearn\[datasets\]"):
        installed_version("no-such-package")
