"""Scores TOPICS against the categories of news articles: benches/python benches/topics.py DATA

DATA holds documents/multihop-rag. The articles are read without their category and their source.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from corpora import clew, read, without, write

SEEDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    articles = read(parser.parse_args().data / "documents/multihop-rag/corpus.jsonl.gz")
    categories = {article["id"]: article["category"] for article in articles}
    with TemporaryDirectory() as scratch:
        source = write(Path(scratch, "news.jsonl"), (without(without(one, "category"), "source") for one in articles))
        statements = [f"TOPICS WITH seed = {seed} | RETURN label, members" for seed in range(SEEDS)]
        _, *runs = clew(Path(scratch, "db"), [f"EXTRACT FROM {json.dumps(str(source))}", *statements])

    for seed, topics in enumerate(run["rows"] for run in runs):
        commonest = [Counter(categories[id] for id in topic["members"]).most_common(1)[0] for topic in topics]
        if seed == 0:
            for topic, (category, count) in zip(topics, commonest, strict=True):
                print(f"{topic['label']}: {count} of {len(topic['members'])} are {category}")
        print(f"seed {seed}: {len(topics)} topics, purity {sum(count for _, count in commonest) / len(articles):.3f}")


if __name__ == "__main__":
    main()
