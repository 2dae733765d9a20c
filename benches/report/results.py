"""The saved output of each part, as JSON lines. The first gives the date and the versions."""

import json
from dataclasses import dataclass
from pathlib import Path

from peers.compare import PEERS, Row, Times, best_times

SUITE_PARTS = ("ufunctor", "uncached", "relaxed", "ndarray", *PEERS)


@dataclass(frozen=True)
class Results:
    directory: Path

    def path(self, part: str) -> Path:
        return self.directory / f"{part}.jsonl"

    def rows(self, *parts: str) -> list[Row]:
        paths = filter(Path.exists, map(self.path, parts))
        return [json.loads(line) for path in paths for line in path.read_text().splitlines()]

    def times(self, *parts: str) -> Times:
        return best_times(self.rows(*parts))

    def save(self, part: str, rows: list[Row]) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        self.path(part).write_text("".join(json.dumps(row) + "\n" for row in rows))
