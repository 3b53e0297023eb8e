"""Adds the useful features of related tables to a training source."""

from dataclasses import dataclass, replace

from ...compiler import join
from ...engines import Engine
from ...errors import InputError, OptionError
from ...pipeline import EagerRunner
from ...related.features import Feature, FeatureSet
from ...related.sources import collect_table_warnings, render_source_as_of, select_in_input_order
from ...related.tables import RelatedConfig
from ...sources import Source, normalize_name
from ...sources.source import format_names
from ..roles import ColumnRoles
from ..splits import HOLDOUT_ORDER
from .candidates import CandidateBuilder
from .links import LinkResolver, inspect_as_of
from .selection import sample_training_rows, select_features

# A text key with more values identifies an entity, and is no category.
_MAX_KEY_CATEGORIES = 50


@dataclass(frozen=True)
class FeatureSource:
    """A training source with its features as columns, and the roles under which to fit it."""

    source: Source
    roles: ColumnRoles
    related: FeatureSet | None
    notes: list[str]

    @property
    def input_columns(self) -> list[str]:
        return self.related.input_columns if self.related else []


def add_features(
    engine: Engine, source: Source, roles: ColumnRoles, config: RelatedConfig | None
) -> FeatureSource:
    if config is None:
        return FeatureSource(source, roles, None, [])
    run, as_of = EagerRunner(engine), inspect_as_of(engine, source, config.as_of)
    if roles.split_by and normalize_name(roles.split_by) != normalize_name(as_of.name):
        raise OptionError(f'as_of already splits the rows by "{as_of.name}": leave out split_by')
    if normalize_name(roles.target) == normalize_name(as_of.name):
        raise OptionError("the target cannot also be the as-of column")
    resolver = LinkResolver(engine, source, as_of, config, roles)
    tables = resolver.resolve_tables()
    keys = list(dict.fromkeys(table.link.parent_key for table in tables))
    source, split_by = _choose_split_column(run, source, FeatureSet(as_of, ()), roles, keys)
    entity_keys = [key for key in keys if not _is_attribute_key(run, source, roles, key)]
    times = [name for name in (as_of.name, split_by) if not roles.is_included(name)]
    roles = replace(roles, split_by=split_by, exclude=[*resolver.other_exclusions, *entity_keys, *times])
    if not tables:
        return FeatureSource(source, roles, None, [])

    sample = sample_training_rows(run, source, roles, as_of, keys)
    builder = CandidateBuilder(run, as_of, sample, resolver.excluded_features, source.columns)
    lookups, candidates = builder.build_candidates(tables)
    selected = select_features(run, FeatureSet(as_of, tuple(candidates)), sample) if candidates else []
    related = FeatureSet(as_of, (*lookups, *selected))
    if not related.features:
        raise InputError(" ".join(["the related tables have no column to learn from.", *builder.notes]))
    relation = run.materialize_query("source", select_in_input_order(engine, related, source))
    columns = engine.get_column_types(relation) | source.columns
    notes = [*_describe_features(related, len(candidates), selected), *resolver.notes, *builder.notes]
    notes += collect_table_warnings(engine, related, source)
    if entity_keys:
        notes.append(f"Used {format_names(entity_keys)} only to find related rows.")
    return FeatureSource(replace(source, relation=relation, columns=columns), roles, related, notes)


def _choose_split_column(
    run: EagerRunner, source: Source, related: FeatureSet, roles: ColumnRoles, keys: list[str]
) -> tuple[Source, str]:
    """The as-of column or, if that is constant, a new column with a pseudo-random order of the entities.

    Either way the validation rows are known before features are selected, and can be left out of that.
    """
    sql, as_of = run.sql, render_source_as_of(run.engine, related, source)
    if not keys or run.evaluate(t"SELECT min({as_of}) < max({as_of}) FROM {source.relation} AS s"):
        return source, related.as_of.name
    names = source.find_columns([roles.group], "group column") if roles.group else keys
    texts = (sql.translate(t"coalesce(as_text({sql.quote_name('s', name)}), '')") for name in names)
    order = sql.translate(
        t"dense_rank() OVER (ORDER BY in_byte_order(md5({join(texts, ' || chr(31) || ')})))"
    )
    query = sql.render(t"SELECT s.*, {order} AS {HOLDOUT_ORDER:name} FROM {source.relation} AS s")
    relation, columns = run.materialize_query("source", query), source.columns | {HOLDOUT_ORDER: "BIGINT"}
    return replace(source, relation=relation, columns=columns), HOLDOUT_ORDER


def _is_attribute_key(run: EagerRunner, source: Source, roles: ColumnRoles, key: str) -> bool:
    if roles.is_included(key):
        return True
    cell = run.sql.quote_name("s", key)
    return run.engine.get_type_family(source.columns[key]) == "text" and run.evaluate(
        t"""SELECT count(*) <= {_MAX_KEY_CATEGORIES} AND count(as_number(k.entity)) = 0
        FROM (SELECT DISTINCT {cell} AS entity FROM {source.relation} AS s) AS k"""
    )


def _describe_features(related: FeatureSet, candidate_count: int, selected: list[Feature]) -> list[str]:
    notes, as_of = [], related.as_of.name
    if candidate_count:
        notes.append(
            f"Selected {len(selected)} of {candidate_count:,} features, computed as they were at"
            f' "{as_of}". To list them, run awps features.'
        )
    lookups = format_names(dict.fromkeys(link.table_name for link in related.links if link.time is None))
    example = f"any column of {lookups}" if lookups else "an event's status"
    notes.append(
        f'A related column that is overwritten after "{as_of}", as {example} may be, leaks the future and'
        " cannot be checked: exclude it as TABLE.COLUMN."
    )
    return notes
