"""Writes the fuzzers' first inputs to FOLDER/TARGET, from the sample shop and the texts in the tests.

Usage: seed.py FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parents[2]
RUST_STRING = re.compile(r'r(#+)"(?P<raw>.*?)"\1|"(?P<plain>(?:[^"\\]|\\.)*)"', re.DOTALL)
PATH = re.compile(r"[\w./-]+\.[a-z]{1,10}")
LONGEST = 6000


def strings(folder: str, pattern: str) -> Iterator[str]:
    for file in sorted((WORKSPACE / folder).glob(pattern)):
        for found in RUST_STRING.finditer(file.read_text(encoding="utf-8")):
            plain = re.sub(r"\\\n\s*", "", found["plain"] or "")
            yield found["raw"] or plain.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')


def projects(texts: Iterator[str]) -> Iterator[str]:
    """The fixtures of several files, and each other text under the last path before it."""
    path = "notes.md"
    for text in texts:
        if PATH.fullmatch(text):
            path = text
        elif "--- " in text:
            yield text
        elif len(text) > 20:
            yield f"--- {path}\n{text}"


def main() -> None:
    shop = WORKSPACE / "tests/shop"
    files = (file for file in sorted(shop.rglob("*.*")) if file.suffix != ".db")
    everything = [f"--- {file.relative_to(shop).as_posix()}\n{file.read_text(encoding='utf-8')}" for file in files]
    everything += projects(strings(".", "crates/*/tests/**/*.rs"))
    everything += projects(strings("tests/e2e", "*.rs"))
    single = [f"--- {part}" for project in everything for part in project.split("--- ")[1:]]
    is_sql = re.compile(r"\s*(select|with|insert|update|delete|create|alter|drop)\b", re.IGNORECASE).match
    is_document = re.compile(r"--- \S+\.(md|ya?ml|json|sql|env|properties)\n|@swagger|@openapi").search
    seeds = {
        "masking": single,
        "lowering": single,
        "sql": [text for file in single if is_sql(text := file.partition("\n")[2])],
        "documents": list(filter(is_document, single)),
        "logs": [text for text in strings("tests/e2e", "logs*.rs") if len(text) > 20],
        "analysis": [project for project in everything if project.count("\n") > 5],
    }
    for target, texts in seeds.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(dict.fromkeys(text for text in texts if len(text) <= LONGEST)):
            (folder / f"seed-{number}").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
