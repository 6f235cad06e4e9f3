"""Table 1 as printed: percentages on CSED-R's test set, none of them measured by us."""

from dataclasses import dataclass

CHATGLM3, DEEPSEEK, FINE_TUNED = "ChatGLM3", "DeepSeek-R1", "fine-tuned encoders"


@dataclass(frozen=True)
class Printed:
    """One row. `method` is the experiment of ours that it is set beside."""

    name: str
    precision: float
    recall: float
    f1: float
    accuracy: float
    family: str = FINE_TUNED
    method: str = "detector"


TABLE_1 = (
    Printed("RoBERTa", 72.9, 72.4, 72.6, 72.7),
    Printed("MacBERT", 72.3, 75.3, 73.7, 73.1),
    Printed("SLA", 72.8, 73.0, 72.9, 72.9),
    Printed("Syntax-RoBERTa", 73.3, 74.3, 73.8, 73.6),
    Printed("RoBERTa+DP", 74.2, 74.4, 74.3, 74.3),
    Printed("RoBERTa+DP+", 73.2, 75.8, 74.8, 74.1),
    Printed("SLA+DP", 72.1, 77.1, 74.5, 73.6),
    Printed("SLA+DP+", 72.0, 76.9, 74.4, 73.5),
    Printed("Syntax-RoBERTa+DP", 73.7, 75.9, 74.8, 74.4),
    Printed("Syntax-RoBERTa+DP+", 73.6, 76.1, 74.8, 74.4),
    Printed("CSER-DSA", 75.6, 74.8, 75.2, 75.3),
    Printed("ChatGLM3", 51.2, 98.8, 67.5, 52.4, CHATGLM3, "no-examples"),
    Printed("Jaccard-based ICL (ChatGLM3)", 51.1, 96.2, 66.8, 52.2, CHATGLM3, "jaccard"),
    Printed("DISCERN (ChatGLM3)", 52.6, 94.5, 67.6, 54.6, CHATGLM3, "discern"),
    Printed("DISCERN w/o SEMM (ChatGLM3)", 51.7, 98.5, 67.8, 53.2, CHATGLM3, "no-semm"),
    Printed("DeepSeek-R1", 51.6, 72.8, 60.4, 52.1, DEEPSEEK, "no-examples"),
    Printed("Jaccard-based ICL (DeepSeek-R1)", 53.1, 92.7, 67.5, 55.5, DEEPSEEK, "jaccard"),
    Printed("DISCERN (DeepSeek-R1)", 54.7, 87.2, 67.2, 57.5, DEEPSEEK, "discern"),
    Printed("DISCERN w/o SEMM (DeepSeek-R1)", 52.1, 90.8, 66.2, 53.7, DEEPSEEK, "no-semm"),
)
