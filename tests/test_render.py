from html.parser import HTMLParser
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from discern_core import render
from discern_core.render import arcs, graph, marks
from discern_core.render.passage import outline
from discern_core.schema import Answer, Finding, Match, Opinion, Passage, Report, Tree

MARKUP = '<img src=x onerror=alert(1)>"${1+1}"</script>'
seeded = settings(derandomize=True, deadline=None, max_examples=100)


def tree_of(rows):
    words, tags, heads, relations = zip(*rows, strict=True)
    ends = [len("".join(words[: count + 1])) for count in range(len(words))]
    return Tree(words, tags, heads, relations, tuple(zip([0, *ends], ends, strict=False)))


TREE = tree_of(
    [
        ("妹妹", "n", 3, "SBV"),
        ("悄悄", "d", 3, "ADV"),
        ("摘", "v", 0, "HED"),
        ("红", "a", 5, "ATT"),
        ("苹果", "n", 3, "VOB"),
        ("。", "wp", 3, "WP"),
    ]
)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def structure(tree, spans=()):
    return render.html("structure", tree=tree, spans=spans, parser="内置句法分析器")


@seeded
@given(st.text("甲乙丙丁，𠮷", max_size=12), st.text("甲乙丙丁，𠮷", max_size=12), st.randoms())
def test_a_diff_reads_as_either_sentence(wrong, other, random):
    for right in (other, "".join(random.sample(wrong, len(wrong)))):
        runs = marks.diff(wrong, right)
        assert "".join(text for text, element in runs if element != "ins") == wrong
        assert "".join(text for text, element in runs if element != "del") == right


def test_a_move_shows_only_the_words_that_move():
    assert marks.diff("一条羊毛崭新的围巾", "一条崭新的羊毛围巾") == [
        ("一条", ""),
        ("羊毛", "del"),
        ("崭新的", ""),
        ("羊毛", "ins"),
        ("围巾", ""),
    ]


@seeded
@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)).map(sorted), max_size=4))
def test_overlapping_marks_cover_their_spans_and_keep_the_text(spans):
    runs = marks.marked("一二三四五六七𠮷", spans)
    assert "".join(text for text, _ in runs) == "一二三四五六七𠮷"
    is_marked = [element == "mark" for text, element in runs for _ in text]
    assert is_marked == [any(start <= place < end for start, end in spans) for place in range(8)]


def test_school_marks_come_with_the_trunk():
    text = Parsed(structure(TREE)).text
    assert "妹妹［悄悄］摘（红）苹果。" in text
    assert "主妹妹谓摘宾苹果" in text


@seeded
@given(st.lists(st.integers(0, 99), max_size=14), st.randoms())
def test_arcs_over_the_same_words_never_share_a_height(choices, random):
    order = random.sample(range(len(choices) + 1), len(choices) + 1)
    heads = {order[0]: 0} | {order[n]: order[choice % n] + 1 for n, choice in enumerate(choices, 1)}
    drawn = arcs.diagram(tree_of([("词", "n", heads[word], "ATT") for word in range(len(order))]))
    links = [(*sorted((arc.start, arc.end)), arc.top) for arc in drawn.arcs[1:]]
    assert len(links) == len(choices)
    for index, (left, right, top) in enumerate(links):
        assert drawn.arcs[0].top < top < drawn.floor
        assert right < drawn.width
        assert all(right < start or end < left for start, end, other in links[:index] if other == top)


def test_the_diagram_is_an_svg_file_with_relations_in_chinese():
    tree = tree_of([("a\x0c<b", "ws", 2, "SBV"), ("来", "v", 0, "HED")])
    svg = ElementTree.fromstring(render.svg(tree))
    assert {"主谓", "核心", "a <b", "动词"} <= {text.text for text in svg.iterfind(".//{*}text")}


def test_a_huge_tree_keeps_its_marks_and_says_why_it_has_no_diagram():
    html = structure(tree_of([("走", "v", 0, "HED"), *[("走", "v", 1, "COO")] * arcs.MAX_WORDS]))
    assert "<svg" not in html
    assert "不画句法图" in html


def test_the_graph_holds_each_word_and_marks_the_error():
    network = graph.network(TREE, [(5, 6)])
    assert [(node["label"], node["group"]) for node in network["nodes"]] == [
        ("妹妹", "word"),
        ("悄悄", "word"),
        ("摘", "root"),
        ("红", "marked"),
        ("苹果", "word"),
    ]
    assert (2, 4, "动宾") in [(edge["from"], edge["to"], edge["label"]) for edge in network["edges"]]


def test_markup_stays_text_in_every_part():
    tree = tree_of([(MARKUP, "n", 2, "SBV"), ("来", "v", 0, "HED")])
    example = Match(MARKUP, MARKUP, MARKUP, MARKUP, f"{MARKUP}了", MARKUP, tree=tree, structure=MARKUP)
    finding = Finding(0, 4, MARKUP, MARKUP, MARKUP, label=MARKUP)
    report = Report(MARKUP, 0, "error", 0.9, (finding,), f"{MARKUP}了", tree, (example,), note=MARKUP)
    for html in (
        render.notice(MARKUP),
        render.html("verdict", report=report),
        structure(tree),
        render.html("cards", report=report),
        render.html("passage", passage=Passage(MARKUP, (report,))),
        render.html("opinion", opinion=Opinion(True, MARKUP, True, MARKUP), model=MARKUP),
        render.html("prompt", prompt=MARKUP, is_open=True),
    ):
        assert MARKUP in Parsed(html).text
        assert not {"img", "script"} & {tag for tag, _ in Parsed(html).tags}
    frame = dict(Parsed(render.html("graph", tree=tree, spans=())).tags)["iframe"]
    assert frame["sandbox"] == "allow-scripts"
    inner = [tag for tag in Parsed(frame["srcdoc"]).tags if tag[0] in ("script", "img", "link")]
    assert inner == [("script", {})] * 2


def test_a_linked_finding_is_marked_but_explained_once():
    found = tuple(Finding(n, n + 1, "语序不当", "定状错位", "应当对调。", linked=bool(n)) for n in (0, 2))
    html = render.html("verdict", report=Report("甲乙丙", 0, "error", 1.0, found))
    assert (html.count("<mark>"), html.count("应当对调")) == (2, 1)
    assert "99%" in html


def test_questions_are_parted_from_the_prose_round_them():
    lines = ["标题", "甲。", "题干", "子。", "丑。", "寅。", "乙。"]
    labels = [None, None, None, "A", "B", "C", None]
    reports = tuple(
        Report(line, 3 * n, "ok" if "。" in line else "skipped", 0.1, label=label)
        for n, (line, label) in enumerate(zip(lines, labels, strict=True))
    )
    answer = Answer(6, False, (("B", 0.7), ("C", 0.2), ("A", 0.1)))
    shown = outline(Passage("\n".join(lines), reports, (answer,)))
    [question] = shown.questions
    assert (question.stem, [option.index for option, _ in question.options]) == ("题干", [4, 5, 3])
    assert [(s.name, s.report.text) for s in shown.prose[1:]] == [("第 1 句", "甲。"), ("第 2 句", "乙。")]


def test_our_figures_and_the_papers_are_told_apart():
    tables = [
        {"title": f"{origin}表", "origin": origin, "note": "注", "columns": ["方法"], "rows": [[f"{origin}行"]]}
        for origin in ("paper", "measured")
    ]
    text = Parsed(render.html("results", notes=["说明"], tables=tables)).text
    order = ["说明", "本项目实测", "measured行", "论文报告的数字", "不是我们测的", "paper行"]
    assert sorted(order, key=text.index) == order
