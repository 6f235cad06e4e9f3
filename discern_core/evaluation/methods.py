"""The methods that `discern evaluate` compares, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from discern_core import tfo
from discern_core.errors import DiscernError
from discern_core.schema import Verdict


@dataclass(frozen=True)
class Direct:
    """A method with no language model. `decide` is given the detector's probability and verdict."""

    title: str
    decide: Callable[[float, Verdict], bool] | None = None


@dataclass(frozen=True)
class Prompted:
    """A way to fill Figure 3. With no `retrieval` it has no examples; with no `k`, the `shots` option's."""

    title: str
    retrieval: str = ""
    semm: bool = False
    k: int | None = None
    instruction: str = tfo.INSTRUCTION

    @property
    def source(self) -> str:
        """Names its list of examples, of which methods that differ only in K take more or fewer."""
        return f"{self.retrieval}+semm" if self.semm else self.retrieval

    def shots(self, default: int) -> int:
        """How many examples go into the prompt."""
        return (self.k or default) if self.retrieval else 0


Method = Direct | Prompted

_DISCERN = Prompted("DISCERN", "kernel", semm=True)
_NO_SEMM = Prompted("DISCERN w/o SEMM", "kernel")
_TABLE_1 = {
    "no-examples": Prompted("No examples"),
    "jaccard": Prompted("Jaccard-based ICL", "jaccard"),
    "no-semm": _NO_SEMM,
    "discern": _DISCERN,
}
FIGURE_4 = {f"{name}-k{k}": replace(_TABLE_1[name], k=k) for name in ("no-semm", "discern") for k in range(1, 5)}
_TABLE_2 = {
    "template-a": replace(_DISCERN, title="DISCERN, template A", instruction=tfo.TEMPLATE_A),
    "template-b": replace(_DISCERN, title="DISCERN, template B", instruction=tfo.TEMPLATE_B),
}
METHODS: dict[str, Method] = {
    "always": Direct("Always yes"),
    "detector": Direct("Detector, p >= 0.5", lambda probability, _: probability >= 0.5),
    "detector-sure": Direct("Detector, only when sure", lambda _, verdict: verdict == "error"),
    **_TABLE_1,
    "focused": Prompted("DISCERN, focused retrieval", "focused", semm=True),
    **FIGURE_4,
    **_TABLE_2,
}
GROUPS = {"table1": tuple(_TABLE_1), "figure4": tuple(FIGURE_4), "table2": tuple(_TABLE_2)}


def named(names: Sequence[str], with_llm: bool) -> dict[str, Method]:
    """The methods and groups that `names` lists; if it lists none, all that can run."""
    if not names:
        return {name: method for name, method in METHODS.items() if with_llm or isinstance(method, Direct)}
    wanted = {each for name in names for each in GROUPS.get(name, (name,))}
    if unknown := wanted - METHODS.keys():
        raise DiscernError(f"没有名为 {min(unknown)} 的评测方法，可选：{'、'.join([*METHODS, *GROUPS])}。")
    return {name: method for name, method in METHODS.items() if name in wanted}
