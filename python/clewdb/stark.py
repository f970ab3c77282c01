"""Converts the processed folder of a STaRK graph into nodes.jsonl and edges.csv, which IMPORT reads.

That folder holds pickles, and reading a pickle runs whatever code is in it: convert only a folder that you trust.
"""

import argparse
import csv
import json
import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from clewdb._statement import Location
from clewdb._values import plain

__all__ = ["convert"]

NAMES = ("name", "title", "DisplayName", "brand_name", "category_name", "color_name")
# MAG's folder does not say what its types are called.
MAG_NODE_TYPES = dict(enumerate(["author", "institution", "field_of_study", "paper"]))
MAG_EDGE_TYPES = dict(
    enumerate(
        [
            "author___affiliated_with___institution",
            "paper___cites___paper",
            "paper___has_topic___field_of_study",
            "author___writes___paper",
        ]
    )
)
# Amazon's folder holds only products. The graph that the benchmark uses lies below it.
AMAZON = Path("cache", "brand-category-color")
EDGES_AT_ONCE = 1 << 18


def convert(processed: Location, to: Location) -> tuple[int, int]:
    """Writes the two files into the folder `to`, and gives the numbers of nodes and edges. A node's id is its index."""
    folder, to = Path(processed), Path(to)
    folder = folder / AMAZON if (folder / AMAZON).is_dir() else folder
    info = _load(folder / "node_info.pkl")
    node_types, edge_types, ends = (_load(folder / f"{name}.pt") for name in ("node_types", "edge_types", "edge_index"))
    is_mag = "mag_id" in next(iter(info.values()), {})
    node_names = MAG_NODE_TYPES if is_mag else _load(folder / "node_type_dict.pkl")
    edge_names = MAG_EDGE_TYPES if is_mag else _load(folder / "edge_type_dict.pkl")
    if set(info) != set(range(len(node_types))):
        raise ValueError(f"{folder}: node_info.pkl does not hold exactly the {len(node_types)} nodes of node_types.pt")
    if tuple(ends.shape) != (2, len(edge_types)):
        raise ValueError(f"{folder}: edge_index.pt is not 2 by {len(edge_types)}, the length of edge_types.pt")
    for role, types, names in [("node", node_types, node_names), ("edge", edge_types, edge_names)]:
        if unnamed := set(types.unique().tolist()) - set(names):
            raise ValueError(f"{folder}: {role}_type_dict.pkl has no name for the type {min(unnamed)}")

    to.mkdir(parents=True, exist_ok=True)
    with _whole(to / "nodes.jsonl") as nodes, _whole(to / "edges.csv") as edges:
        for index, kind in enumerate(node_types.tolist()):
            nodes.write(json.dumps(_node(index, node_names[kind], info[index], is_mag), ensure_ascii=False) + "\n")
        table = csv.writer(edges, lineterminator="\n")
        table.writerow(["source", "type", "target"])
        for start in range(0, len(edge_types), EDGES_AT_ONCE):
            sources, targets = ends[:, start : start + EDGES_AT_ONCE].tolist()
            kinds = map(edge_names.get, edge_types[start : start + EDGES_AT_ONCE].tolist())
            table.writerows(zip(sources, kinds, targets, strict=True))
    return len(node_types), len(edge_types)


def _load(path: Path) -> Any:
    if not path.is_file():
        raise ValueError(f"{path} is missing; name the folder called processed")
    if path.suffix == ".pt":
        import torch

        return torch.load(path, map_location="cpu", weights_only=True)
    with path.open("rb") as file:
        return pickle.load(file)


@contextmanager
def _whole(path: Path) -> Iterator[TextIO]:
    """Half a file would import as a smaller graph, so it gets its name only when it is complete."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _node(index: int, kind: str, info: dict[str, Any], is_mag: bool) -> dict[str, Any]:
    """Its text has a line for every other field, so that all that is known of it can be searched."""
    fields = {name: said for name, value in info.items() if (said := _said(value)) and not (is_mag and said == "-1")}
    name = next((fields.pop(field) for field in NAMES if field in fields), str(index))
    fields.pop("type", None)
    text = "\n".join(f"{field}: {said}" for field, said in fields.items())
    return {"id": str(index), "type": kind, "name": name, "text": text}


def _said(value: Any) -> str:
    """A value in words, without its missing parts."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str | int | float):
        return str(value).strip()
    if isinstance(value, dict):
        return "; ".join(f"{name}: {said}" for name, item in value.items() if (said := _said(item)))
    if isinstance(value, list):
        return ", ".join(filter(None, map(_said, value)))
    return _said(plain(value))


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m clewdb.stark", description=__doc__)
    parser.add_argument("processed", type=Path, help="the folder with node_info.pkl")
    parser.add_argument("to", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    try:
        nodes, edges = convert(arguments.processed, arguments.to)
    except ModuleNotFoundError as error:
        parser.exit(1, f"error: {error}; install the extra clewdb[stark]\n")
    except (ValueError, TypeError, OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        parser.exit(1, f"error: {error}\n")
    print(f"wrote {nodes} nodes and {edges} edges to {arguments.to}")


if __name__ == "__main__":
    _main()
