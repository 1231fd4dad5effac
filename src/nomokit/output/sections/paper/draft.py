"""The frame of a manuscript: what is drafted from the numbers, and what is left to its authors."""

from collections import Counter
from collections.abc import Mapping, Sequence

from nomokit.output.document.structure import (
    Block,
    Bullets,
    Paragraph,
    Picture,
    Report,
    Section,
    Subheading,
    Table,
    ToWrite,
)
from nomokit.output.sections.assembly import Part
from nomokit.output.sections.provenance import software
from nomokit.output.sections.references import Methods, Source
from nomokit.problems import Problem
from nomokit.wording import listing

_DRAFT = "Draft. Highlighted passages are for the authors to write; check the rest."


class Draft:
    """The results section as it is written. A table or figure follows its first mention."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._exhibits = {name: own for part in parts for name, own in part.exhibits.items()}
        self._results, self._waiting = list[Block](), list[Block]()
        self._numbers: Counter[type] = Counter()

    def shown(self, *exhibits: str | Table) -> str:
        """As in " (Table 1 and Figure 2)". A name that the report lacks is passed over."""
        labels = []
        for exhibit in exhibits:
            for block in self._exhibits.get(exhibit, ()) if isinstance(exhibit, str) else [exhibit]:
                self._waiting.append(block)
                self._numbers[type(block)] += 1
                kind = "Figure" if isinstance(block, Picture) else "Table"
                labels.append(f"{kind} {self._numbers[type(block)]}")
        return f" ({listing(labels, 20)})" * bool(labels)

    def write(self, topic: str, *paragraphs: Sequence[str]) -> None:
        """Each paragraph is given as its sentences. A topic with none is left out."""
        texts = [" ".join(filter(None, sentences)) for sentences in paragraphs]
        if any(texts):
            self._results += [
                Subheading(topic),
                *map(Paragraph, filter(None, texts)),
                *self._waiting,
            ]
        self._waiting = []

    def finished(
        self,
        title: str,
        abstract: Mapping[str, str],
        methods: Methods,
        to_write: Mapping[str, str],
        findings: Sequence[Problem],
        guideline: str = Source.TRIPOD,
    ) -> list[Report]:
        """The manuscript and its supplement. `to_write` is what each topic of the methods lacks."""
        written: list[Block] = []
        for topic, paragraph in methods.paragraphs.items():
            lacking = [ToWrite(to_write[topic])] if topic in to_write else []
            written += [Subheading(topic), *lacking, paragraph]
        checklist = (
            f"complete the reporting checklist{methods.references.cite(guideline)}, and say so"
            " here."
        )
        sections = [
            Section("Abstract", _abstract(abstract)),
            Section("Introduction", [ToWrite("say why this study was needed, and state its aim.")]),
            Section(
                "Methods",
                [*written, Subheading("Software"), Paragraph(software()), ToWrite(checklist)],
            ),
            Section("Results", self._results),
            Section("Discussion", _discussion(abstract["Conclusions"], findings)),
            Section("Declarations", [ToWrite(_DECLARATIONS)]),
            Section("References", methods.references.listed),
        ]
        return [Report(title, _DRAFT, sections, "manuscript"), self._supplement(title)]

    def _supplement(self, title: str) -> Report:
        """The rest of the report, but for the verdict that opens it."""
        used = set(map(id, [*self._results, *self._exhibits.get("methods", ())]))
        sections = [
            Section(part.title, [block for block in part.blocks if id(block) not in used])
            for part in self._parts[1:]
        ]
        return Report(title, "Supplementary material", sections, "supplement")


_DECLARATIONS = (
    "give the authors and their contributions, ethical approval and consent, funding, conflicts "
    "of interest, any protocol or registration, and how to get the data and the calculator."
)


def _abstract(said: Mapping[str, str]) -> list[Block]:
    blocks: list[Block] = [
        Subheading("Background"),
        ToWrite("state the clinical problem and the aim."),
    ]
    for topic, text in said.items():
        blocks += [Subheading(topic), Paragraph(text)]
    return [
        *blocks,
        ToWrite("add the setting and dates to the methods, and what follows for practice."),
    ]


def _discussion(conclusion: str, findings: Sequence[Problem]) -> list[Block]:
    blocks: list[Block] = [
        Paragraph(conclusion),
        ToWrite("set these results beside other studies, and discuss their limits and their use."),
    ]
    if serious := list(dict.fromkeys(each.message for each in findings if each.serious)):
        blocks += [
            ToWrite(
                "the analysis raised the points below. Resolve them or state them as limits, and"
                " delete the list."
            ),
            Bullets(serious),
        ]
    return blocks
