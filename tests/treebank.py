"""Sentences of our own in the form of UD Chinese GSD (UD v1, traditional characters)."""

# Each is GSD's form/xpos/head/deprel, then the same sentence in LTP's scheme.
SENTENCES = {
    "a copula heads its clause and an adverb is split off": (
        "她/PRP/3/nsubj 也是/VC/3/cop 醫生/NN/0/root ././3/punct",
        "1/她/r/3/SBV 2/也/d/3/ADV 3/是/v/0/HED 4/医生/n/3/VOB 5/。/wp/3/WP",
    ),
    "a preposition and a localiser head their phrase, and a suffix joins": (
        "他/PRP/6/nsubj 在/IN/4/case 圖書/NN/4/case:suff 館/SFN/6/nmod 內/NN/4/acl 看書/VV/0/root",
        "1/他/r/5/SBV 2/在/p/5/ADV 3/图书馆/n/4/ATT 4/内/nd/2/POB 5/看书/v/0/HED",
    ),
    "把 governs its noun": (
        "我/PRP/4/nsubj 把/BB/4/aux:caus 門/NN/4/dobj 打開/VV/0/root 了/AS/4/case:aspect",
        "1/我/r/4/SBV 2/把/p/4/ADV 3/门/n/2/POB 4/打开/v/0/HED 5/了/u/4/RAD",
    ),
    "a passive has a fronted object": (
        "魚/NN/4/nsubjpass 被/BB/4/auxpass 貓/NN/4/nsubj 吃掉/VV/0/root",
        "1/鱼/n/4/FOB 2/被/p/4/ADV 3/猫/n/2/POB 4/吃掉/v/0/HED",
    ),
    "a causative has a pivot": (
        "音樂/NN/2/nsubj 使/VV/0/root 人/NN/4/nsubj 快樂/JJ/2/ccomp",
        "1/音乐/n/2/SBV 2/使/v/0/HED 3/人/n/2/DBL 4/快乐/a/2/VOB",
    ),
    "the first clause heads a run": (
        "雨/NN/2/nsubj 停/VV/5/dep ,/,/5/punct 我們/PRP/5/nsubj 出發/VV/0/root",
        "1/雨/n/2/SBV 2/停/v/0/HED 3/，/wp/2/WP 4/我们/r/5/SBV 5/出发/v/2/COO",
    ),
    "和 leans on the conjunct after it": (
        "我/PRP/2/nsubj 愛/VV/0/root 山/NN/2/dobj 和/CC/3/cc 海/NN/3/conj",
        "1/我/r/2/SBV 2/爱/v/0/HED 3/山/n/2/VOB 4/和/c/5/LAD 5/海/n/3/COO",
    ),
}


def conllu(sentence):
    rows = (word.split("/") for word in sentence.split())
    lines = (
        f"{index}\t{form}\t_\t_\t{tag}\t_\t{head}\t{relation}\t_\t_\n"
        for index, (form, tag, head, relation) in enumerate(rows, 1)
    )
    return "".join(lines) + "\n"


def write(folder):
    """Put all the sentences in each of the three splits."""
    folder.mkdir(exist_ok=True)
    text = "".join(conllu(sentence) for sentence, _ in SENTENCES.values())
    for split in ("train", "dev", "test"):
        (folder / f"zh-ud-{split}.conllu").write_text(text, encoding="utf-8")
    return folder
