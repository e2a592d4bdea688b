"""Whether a CSS rule can ever apply. A browser fetches a CSS image only for a rule that does."""

import re
from collections.abc import Sequence
from functools import cached_property

from ..search import Words
from .css import Reference, RuleBlock, Sheet
from .document import Document


class Usage:
    def __init__(self, document: Document, scripts: Sequence[bytes], sheets: Sequence[Sheet]) -> None:
        self.document = document
        self.scripts = scripts
        self.sheets = sheets
        self._in_scripts: dict[str, bool] = {}

    def is_used(self, reference: Reference) -> bool:
        if not self._can_apply(reference.block):
            return False
        if not reference.name.startswith("--"):
            return True
        readers = self._variable_readers.get(reference.name.encode())
        if readers is None:
            return self._script_mentions(reference.name) or f"var({reference.name}" in self._markup
        return any(map(self._can_apply, readers))

    @cached_property
    def _variable_readers(self) -> dict[bytes, list[RuleBlock | None]]:
        readers: dict[bytes, list[RuleBlock | None]] = {}
        for sheet in self.sheets:
            for text, block in sheet.variable_uses:
                for name in re.findall(rb"var\(\s*(--[\w-]+)", text):
                    readers.setdefault(name, []).append(block)
        return readers

    def _can_apply(self, block: RuleBlock | None) -> bool:
        preludes = [outer.prelude for outer in block.lineage()] if block else []
        if any(re.fullmatch(r"@media\s+(only\s+)?print", prelude, re.IGNORECASE) for prelude in preludes):
            return False
        return all(prelude.startswith("@") or self._can_match(prelude) for prelude in preludes)

    def _can_match(self, selectors: str) -> bool:
        # Arguments of :not(), :is() and attribute tests are not required of the element.
        required = re.sub(r"\[[^\[\]]*\]|\([^()]*\)", "", selectors)
        return "\\" in required or any(
            all(self._is_named(name) for name in re.findall(r"[.#](-?[^\W\d][\w-]*)", selector))
            for selector in required.split(",")
        )

    @cached_property
    def _markup(self) -> Words:
        return Words(self.document.source.data)

    @cached_property
    def _markup_names(self) -> set[str]:
        values = (value for element in self.document.elements for value in element.attributes.values())
        return {name for value in values if len(value) < 10_000 for name in re.findall(r"[\w-]+", value)}

    def _is_named(self, name: str) -> bool:
        stem = name.rpartition("-")[0]
        built_in_script = stem and any(self._script_mentions(f"{stem}-{tail}") for tail in ("${", '"', "'"))
        return name in self._markup_names or self._script_mentions(name) or bool(built_in_script)

    @cached_property
    def _code(self) -> Words:
        return Words(b"\n".join(self.scripts))

    def _script_mentions(self, name: str) -> bool:
        if name not in self._in_scripts:
            self._in_scripts[name] = name in self._code
        return self._in_scripts[name]
