import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from hypothesis import example, given, settings
from hypothesis import strategies as st

from discern_core import parsing, paths
from discern_core.corpora import trees, written
from discern_core.encoder.hub import BERT, fetch_encoder
from discern_core.errors import DiscernError
from discern_core.evaluation.parser import attachment, backbone_share, names_head
from discern_core.parsing import MAX_CHARACTERS, Parser
from discern_core.text.plain import Plain
from discern_core.training.parser import RELATIONS, TAGS

SENTENCES = written.sentences("corpus/sound-1.txt")[::80]
BUILTIN = paths.PRECOMPUTED / "parser"
COMMIT = "a" * 40


@pytest.fixture(scope="module")
def builtin():
    return Parser.load("builtin", "cpu")


@pytest.fixture(scope="module")
def published_folder(tmp_path_factory):
    """A tiny random ELECTRA with LTP's heads, laid out as `ltp.LTP` reads a published model."""
    from ltp.nerual import LTP

    folder = tmp_path_factory.mktemp("hub") / "small"
    folder.mkdir()
    for name in ("vocab.txt", "tokenizer.json"):
        shutil.copyfile(fetch_encoder(BERT) / name, folder / name)
    (folder / "tokenizer_config.json").write_text(
        json.dumps({"do_lower_case": True, "tokenizer_class": "ElectraTokenizer"})
    )

    def part(path, **options):
        return {"_ltp_target_": f"ltp_core.models.{path}", **options}

    def tagger(labels, **options):
        return part("components.token.MLPTokenClassifier", input_size=16, num_labels=labels, **options)

    electra = {"model_type": "electra", "vocab_size": 21128, "embedding_size": 8, "hidden_size": 16}
    electra |= {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    processors = {"cws": "TokenOnly", "pos": "WordsOnly", "ner": "WordsOnly", "dep": "WordsWithHead"}
    model = part(
        "ltp_model.LTPModule",
        backbone=part("utils.load_transformers", config=electra),
        processor={task: part(f"processor.{name}") for task, name in processors.items()},
        heads={
            "cws": tagger(2),
            "pos": tagger(len(TAGS), use_crf=True),
            "ner": tagger(2),
            "dep": part("components.graph.BiaffineClassifier", input_size=16, num_labels=len(RELATIONS)),
        },
    )
    vocabs = {"cws": ["B-W", "I-W"], "pos": TAGS, "ner": ["O", "S-Nh"], "dep": RELATIONS}
    config = {"nerual": True, "model": model, "vocabs": vocabs}
    (folder / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    # Checkpoints from older transformers also hold this buffer.
    state = LTP(config).model.state_dict() | {"backbone.embeddings.position_ids": torch.arange(512)[None]}
    torch.save(state, folder / "pytorch_model.bin")
    return folder


@pytest.fixture(scope="module")
def published(published_folder):
    return Parser.load(str(published_folder), "cpu")


@pytest.fixture(scope="module", params=["builtin", "published"])
def parser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def hub(builtin, tmp_path, monkeypatch):
    """The files of LTP/small on a hub on loopback, none at first. Only BERT is already downloaded."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            path = self.path.partition("?")[0]
            if not files or "/LTP/small" not in path:
                return self.send_error(404)
            if "/resolve/" in path:
                body = files[Path(path).name]
            elif "/tree/" in path:
                rows = [{"type": "file", "path": n, "size": len(b), "oid": etag(b)} for n, b in files.items()]
                body = json.dumps(rows).encode()
            else:
                siblings = [{"rfilename": name} for name in files]
                body = json.dumps({"id": "LTP/small", "sha": COMMIT, "siblings": siblings}).encode()
            self.send_response(200)
            for name, value in {"Content-Length": len(body), "ETag": etag(body), "X-Repo-Commit": COMMIT}.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

    def etag(body):
        return hashlib.sha1(body).hexdigest()

    bert = fetch_encoder(BERT).parent.parent
    (tmp_path / bert.name).symlink_to(bert)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        template = f"{constants.ENDPOINT}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield files
        server.shutdown()


def assert_whole(tree, text):
    assert "".join(tree.words) == text
    assert all(tree.words)
    assert [text[start:end] for start, end in tree.spans] == list(tree.words)
    assert [relation == "HED" for relation in tree.relations] == [head == 0 for head in tree.heads]
    assert sorted(tree.subtree(tree.heads.index(0))) == list(range(len(tree.words)))


def test_a_plain_sentence_gets_ltps_scheme(builtin):
    [tree] = builtin.parse(["老师让我们认真完成作业。"])
    assert trees.to_line(tree) == (
        "1/老师/n/2/SBV 2/让/v/0/HED 3/我们/r/2/DBL 4/认真/a/5/ADV 5/完成/v/2/VOB 6/作业/n/5/VOB 7/。/wp/2/WP"
    )


def test_the_builtin_parser_answers_as_ltps_pipeline_does(builtin):
    class Backbone(torch.nn.Module):
        def forward(self, input_ids, **_):
            [(states,)] = builtin._read.run(input_ids.tolist())
            return SimpleNamespace(last_hidden_state=torch.from_numpy(states)[None])

    ltp = parsing.assemble(json.loads((BUILTIN / "config.json").read_text()), Backbone())
    ltp.load_state_dict(torch.load(BUILTIN / "pytorch_model.bin"))
    assert builtin.parse(SENTENCES) == [parsing.decode(ltp, [text])[0] for text in SENTENCES]


def test_a_published_model_answers_as_it_does_through_ltps_own_loader(published, published_folder):
    from ltp import LTP

    ltp = LTP(str(published_folder))
    ltp.tokenizer = SimpleNamespace(batch_encode_plus=ltp.tokenizer)
    texts = [*SENTENCES, "我用iPhone15看“Shakespeare”的戏。"]
    assert published.parse(texts) == [parsing.decode(ltp, [text])[0] for text in texts]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text(st.sampled_from("我们学习，。“aZ9") | st.characters(), min_size=1, max_size=20))
@example("😀")
@example("\ufffd")
@example("\u0301我爱👨\u200d👩\u200d👧和𠮷野家\ufffd")
@example("Unbelievably，ChatGPT写了café和[SEP]。")
@example("한" * MAX_CHARACTERS)
def test_words_always_spell_the_text(parser, typed):
    text = Plain.of(typed).text or "空"
    assert_whole(parser.parse([text])[0], text)


def test_threads_and_neighbours_change_nothing(parser):
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: parser.parse([text])[0], SENTENCES))
    assert alone == parser.parse(SENTENCES)
    assert parser.parse([]) == []


@pytest.mark.parametrize("text", ["", "好" * (MAX_CHARACTERS + 1)])
def test_blank_and_over_long_text_is_refused(builtin, text):
    with pytest.raises(DiscernError, match=f"这句有 {len(text)} 个字"):
        builtin.parse([text])


def without(prefix):
    def damage(folder):
        state = torch.load(folder / "pytorch_model.bin")
        kept = {name: weight for name, weight in state.items() if not name.startswith(prefix)}
        torch.save(kept, folder / "pytorch_model.bin")

    return damage


DAMAGES = {
    "empty checkpoint": without(""),
    "no backbone": without("backbone"),
    "no dependency head": without("task_heads.dep"),
    "empty file": lambda folder: (folder / "pytorch_model.bin").write_bytes(b""),
    "git-lfs pointer": lambda folder: (folder / "pytorch_model.bin").write_text("version 1\noid sha256:0\n"),
    "no weights": lambda folder: (folder / "pytorch_model.bin").unlink(),
    "no config": lambda folder: (folder / "config.json").unlink(),
    "legacy model": lambda folder: (folder / "config.json").write_text('{"nerual": false, "tasks": {}}'),
    "no tokenizer": lambda folder: [(folder / name).unlink() for name in ("vocab.txt", "tokenizer.json")],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_folder_is_refused(published_folder, tmp_path, damage):
    folder = shutil.copytree(published_folder, tmp_path / "model")
    DAMAGES[damage](folder)
    with pytest.raises(DiscernError, match="不是完整的 LTP"):
        Parser.load(str(folder), "cpu")


def test_the_default_is_ltp_small_when_the_hub_has_it(hub, published, published_folder):
    hub |= {path.name: path.read_bytes() for path in published_folder.iterdir()}
    parser = Parser.load("", "cpu")
    assert (parser.name, parser.key) == ("LTP/small", published.key)
    assert parser.parse(SENTENCES[:3]) == published.parse(SENTENCES[:3])


@pytest.mark.parametrize("files", [{}, {"config.json": b"{}"}], ids=["absent", "unusable"])
def test_only_the_default_falls_back(hub, builtin, files, caplog):
    hub |= files
    parser = Parser.load("", "cpu")
    assert (parser.name, parser.key) == ("内置句法分析器", builtin.key)
    assert "改用内置句法分析器" in caplog.text
    with pytest.raises(DiscernError, match="LTP"):
        Parser.load("LTP/small", "cpu")


def test_an_arc_counts_only_when_both_its_words_are_cut_right():
    gold = trees.from_line("1/我们/r/2/SBV 2/爱/v/0/HED 3/学校/n/2/VOB")
    found = trees.from_line("1/我们/r/2/ADV 2/爱/v/0/HED 3/学/v/2/VOB 4/校/n/3/VOB")
    assert attachment(lambda _: [found], [gold]) == {"word_f1": 57.14, "uas": 57.14, "las": 28.57}


def test_a_head_word_may_be_cut_a_little_longer():
    assert names_head("被冲垮", "冲") and names_head("", "")
    assert not any(names_head(*pair) for pair in [("喝", "不喝"), ("水", ""), ("", "水"), ("那口古井的水", "水")])


def test_most_school_sentences_get_their_backbone(builtin):
    assert backbone_share(builtin.parse) >= 80
