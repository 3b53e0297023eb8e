"""A model's connection and loaded version, and the transactions in which they are used."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..compiler import Relation, Sql
from ..deploy.versions import add_source_column
from ..engines import Engine
from ..errors import OptionError
from ..output import file, overwriting
from ..pipeline.progress import show_progress
from ..pipeline.trace import trace_statements
from ..related.tables import RelatedConfig
from ..scoring.action_table import get_action
from ..scoring.options import ActionOptions
from ..sources import FileOptions, Source, open_source
from ..store import catalog
from ..store.migrations import migrate_info

type PathLike = str | os.PathLike[str]
# A file's options, and `trace`.
type SourceOptions = Mapping[str, Any]


class ModelHandle:
    def __init__(self, engine: Engine, name: str) -> None:
        self.engine = engine
        self.load(name)

    def load(self, name: str) -> None:
        with self.engine.open_transaction():
            self.fitted, self.stored_info = catalog.load(self.engine, name)
        self.name = name

    @property
    def info(self) -> dict[str, Any]:
        info = add_source_column(migrate_info(self.stored_info))
        info |= {name: json.loads(info[name]) for name in ("notes", "options", "recipe")}
        del info["state"]
        return info | {"format_version": self.stored_info["format_version"]}

    def list_relations(self) -> dict[str, Relation]:
        info_relations = catalog.list_info_relations(self.engine, self.stored_info)
        return {**info_relations, **self.fitted.tables, **self.fitted.views}

    def select_view(self, name: str) -> Sql:
        relations = self.fitted.views if name in self.fitted.views else self.list_relations()
        if name not in relations:
            raise OptionError(f'this model has no view "{name}"; it has {", ".join(relations)}')
        return self.engine.sql.select_all(relations[name])

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Reloads the model first if the stored one has changed, as after a refit."""
        with self.engine.open_transaction():
            if not catalog.is_unchanged(self.engine, self.name, self.fitted, self.stored_info):
                self.load(self.name)
            yield

    @contextmanager
    def open_source(
        self, source: Any, action: str, options: ActionOptions, files: SourceOptions
    ) -> Iterator[Source]:
        """Validates the options, and opens a source for one transaction."""
        engine, file_options = (
            self.engine,
            FileOptions.create({key: files[key] for key in files if key != "trace"}),
        )
        with (
            trace_statements(engine, files.get("trace")),
            show_progress(engine, "Scoring"),
            self.open_transaction(),
        ):
            options.validate(self.fitted)
            expected = self.fitted.input_columns
            expected += [self.fitted.target] * get_action(action).needs_labels
            opened, recipe = open_source(engine, source, expected, file_options), self.info["recipe"]
            opened.trained_formats = recipe.get("formats", {})
            opened.trained_options = FileOptions(**recipe["files"])
            with engine.enter_stage(action):
                yield opened

    def list_protected_inputs(self, source: Any) -> dict[str, Any]:
        """What no output may overwrite, by its description in an error message."""
        recipe = self.info["recipe"]
        tables = RelatedConfig.deserialize(recipe["related"]).table_names if "related" in recipe else []
        inputs = {"the source": source, "the model's training source": recipe["source"]}
        return inputs | {f'the related table "{name}"': name for name in tables}

    def resolve_output_path(self, out: PathLike | None, source: Any, replacing: bool) -> Path | None:
        """Fails if writing `out` would destroy an input, or any file unless `replacing`."""
        if out is None:
            return None
        path = Path(os.path.expanduser(out))
        with self.open_transaction():
            overwriting.check_file(self.engine, path, self.list_protected_inputs(source))
        file.check_target(path, replacing=replacing)
        return path
