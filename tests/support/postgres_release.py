"""Stores PostgreSQL models of the installed release, with their functions and results, as a pg_dump script.

Run it once, when releasing: cd tests && python -m support.postgres_release
"""

import gzip
import subprocess
import warnings
from importlib.metadata import version

import duckdb

import awps_sql as awps
from support.duckdb_release import make_new_rows, make_text_table
from support.engine_clients import PostgresClient
from support.paths import FIXTURES
from support.servers import find_postgres_program, start_postgres

_NO_TEXT = ["note", "tags"]
# Name -> options. Each is fitted twice, so it has a kept version, and both versions have a saved threshold.
POSTGRES_MODELS = {
    "words": {"rounds": 2, "key": "id"},
    "trees": {"exclude": _NO_TEXT, "rounds": 2, "vote": "no", "key": "id"},
    "voting": {"exclude": _NO_TEXT, "rounds": 2, "vote": "yes"},
    "paper": {"exclude": _NO_TEXT, "method": "paper", "key": "id"},
    "rules": {"exclude": _NO_TEXT, "method": "rules"},
}
THRESHOLDS = {1: 0.2, 2: 0.35}


def store_models(client):
    with duckdb.connect() as con:
        for name, rows in {
            "new_rows": make_new_rows(),
            "training_rows": make_text_table(900, seed=0),
        }.items():
            con.from_df(rows).create(name)
            client.execute(f"ALTER TABLE {client.copy_table(con, name)} RENAME TO {name}")
    for name, options in POSTGRES_MODELS.items():
        model = awps.fit(
            "SELECT * FROM training_rows WHERE id < 600", "churned", name=name, db=client.db, **options
        )
        for number, threshold in THRESHOLDS.items():
            if number > 1:
                model.refit("training_rows", force=True)
            model.save_threshold(threshold)
            model.predict("new_rows", into=f"predict_{name}_{number}", reasons=2)
        client.execute(f"CREATE TABLE evaluate_{name} AS SELECT * FROM awps_{name}.evaluate(NULL::new_rows)")
        model.close()


if __name__ == "__main__":
    warnings.simplefilter("ignore", awps.AwpsWarning)
    with start_postgres() as url:
        store_models(PostgresClient(url))
        command = [find_postgres_program("pg_dump"), "--no-owner", "--rows-per-insert=1000", url]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines(True)
    # These two commands are psql's own, and a driver could not run them.
    script = "".join(line for line in lines if not line.startswith(("\\restrict", "\\unrestrict")))
    path = FIXTURES / f"release_{version('awps-sql')}.postgres.sql.gz"
    with path.open("xb") as file:
        file.write(gzip.compress(script.encode()))
