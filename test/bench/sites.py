"""A server with its private PostgreSQL, loaded with history through the API."""

import re
from pathlib import Path

from bench.clients import Database, Http
from bench.nightlies import suite
from support.server import Server

ALL_BYTES = """
    SELECT sum(pg_total_relation_size(oid)) FROM pg_class
    WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"""


class Site(Server):
    def __init__(self, kept_in: Path | None = None) -> None:
        super().__init__()
        if kept_in:
            kept_in.parent.mkdir(parents=True, exist_ok=True)
            self.data_dir = kept_in.resolve()
            self.storage = ["--data-dir", str(self.data_dir)]

    def http(self) -> Http:
        return Http(self.port)

    def database(self) -> Database:
        return Database(self.database_url)

    def restart(self) -> None:
        self.stop()
        self.start()

    def load(self, targets: list[str], nights: int, size: int = 1000) -> None:
        """Submits the nights that are not there yet, night by night, and does what autovacuum would."""
        with self.http() as http, self.database() as database:
            count = "SELECT count(*) FROM runs WHERE target = (SELECT id FROM targets WHERE name = '{}')"
            stored = {target: database.number(count.format(target)) for target in targets}
            for night in range(min(stored.values()), nights):
                for target in targets:
                    if night >= stored[target]:
                        http.post(suite(size).document(target, night))
            database.execute("VACUUM ANALYZE")

    def bytes_per_result(self) -> float:
        with self.database() as database:
            return database.number(ALL_BYTES) / database.number("SELECT sum(result_count) FROM runs")

    def peak_megabytes(self) -> float:
        """The most resident memory that the server's process has had."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def reset_peak_megabytes(self) -> float:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return self.peak_megabytes()
