"""Decides whether a new fit may replace the current version, and which settings it inherits."""

import json
from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from typing import Any, NamedTuple

from ..engines import Engine
from ..errors import InputError, ModelError, NotBetterError
from ..scoring.against import Comparison
from ..scoring.fitted import FittedModel
from ..scoring.source_rows import compare_models
from ..sources import Source, normalize_name, open_source
from ..store import catalog
from ..store.format import Info, read_metadata
from ..store.migrations import migrate_info
from .columns import TrainingTable
from .holdout import validate_holdout
from .notes import find_leak_notes

_Z_95 = 1.96
FORCED_NOTE = "This version was forced."


class RefitChecks(NamedTuple):
    # Labelled rows on which the new model must win.
    holdout: Any = None
    force: bool = False


class RefitValidator:
    """A `fit` with `replace` has no `checks`: its model may be unrelated to the current one."""

    def __init__(self, engine: Engine, name: str, checks: RefitChecks | None) -> None:
        self._engine, self._name, self._checks = engine, name, checks
        self._holdout: Source | None = None
        # With the model_id that the new model was compared with.
        self._comparison: tuple[Comparison, str] | None = None

    def open_holdout(self, training: Source, table: TrainingTable, related_keys: Sequence[str]) -> None:
        """Called before the fit, so that an invalid holdout fails early."""
        if self._checks and self._checks.holdout is not None:
            target = table.roles.target
            holdout = open_source(self._engine, self._checks.holdout, [target], training.options)
            holdout.find_columns([target], "target column")
            holdout.trained_formats, holdout.trained_options = training.trained_formats, training.options
            validate_holdout(self._engine, training, table, holdout, related_keys)
            self._holdout = holdout

    def compare(self, fitted: FittedModel) -> None:
        """Also fails if the model was dropped or renamed during the refit, which would recreate it."""
        if self._checks is None:
            return
        # Two refits that kept their read locks would deadlock when they write.
        with self._engine.open_rollback_savepoint(), self._engine.enter_stage("comparing"):
            old, info = catalog.load(self._engine, self._name)
            if self._holdout is None:
                return
            new = replace(fitted, saved_threshold=old.saved_threshold)
            names = ("the new model", f"version {migrate_info(info)['version']}")
            comparison = compare_models(self._engine, new, old, self._holdout, names)
        if comparison.measure is None:
            raise InputError("the holdout cannot tell which model is better: it needs labels of two classes")
        self._comparison = comparison, info["model_id"]

    def approve(self, old: Info, new: Info) -> Info:
        """The `info` of the new version, given that of the version that it replaces."""
        notes, threshold = json.loads(new["notes"]), old["threshold"]
        if self._checks and _is_regression(old, new):
            notes.append(self._reject_unless_forced(old, _describe_regression(old, new)))
        if self._checks and (leaks := _find_new_leaks(old, new)):
            reason = f"The new model learns from target leakage that version {old['version']} did not have."
            notes.append(self._reject_unless_forced(old, " ".join([reason, *leaks])))
        if self._comparison:
            comparison, compared_id = self._comparison
            if compared_id != old["model_id"]:
                raise ModelError(
                    f'"{old["name"]}" changed during this refit, which stored nothing: run it again'
                )
            notes.append(
                comparison.reason if comparison.wins else self._reject_unless_forced(old, comparison.reason)
            )
        if any(
            normalize_name(old[column] or "") != normalize_name(new[column] or "")
            for column in ("target", "positive_class")
        ):
            threshold = None
        if threshold is not None:
            notes.append(
                f"The fit took over the threshold {threshold:g} that was saved with version {old['version']}:"
                " check that it still suits."
            )
        return new | {"threshold": threshold, "notes": json.dumps(notes, ensure_ascii=False)}

    def _reject_unless_forced(self, old: Info, reason: str) -> str:
        """Returns the note for a forced refit."""
        if self._checks and self._checks.force:
            return f"{FORCED_NOTE} {reason}"
        raise NotBetterError(
            f'"{old["name"]}" stays at version {old["version"]}. {reason}'
            " To switch all the same, pass --force (in Python, force=True)."
        )


def beats_baseline(info: Info) -> bool:
    """Whether the model beat the baseline on its validation rows. False if it has no estimate."""
    metadata = read_metadata(info)
    return bool(info["estimate_rows"]) and is_above_baseline(
        info["estimate_rows"],
        info["estimated_accuracy"],
        info["baseline_accuracy"],
        info["estimated_auc"],
        metadata.validation_positives,
        low=info["estimate_low"],
        independent_rows=metadata.independent_rows,
    )


def is_above_baseline(
    rows: int,
    accuracy: float,
    baseline: float,
    auc: float | None,
    positives: int,
    *,
    low: float | None = None,
    independent_rows: float | None = None,
) -> bool:
    """Whether `accuracy` is significantly above the majority-class `baseline`, or `auc` above 0.5.

    A good model of a rare class may pass only the second test. `low` is the accuracy's lower 95% bound.
    """
    effective_rows = independent_rows or rows
    if low is None:
        low = accuracy - _Z_95 * sqrt(baseline * (1 - baseline) / effective_rows)
    if low > baseline:
        return True
    if auc is None or not 0 < positives < rows:
        return False
    # The Mann-Whitney variance of the AUC of a random ranking.
    return auc - 0.5 > _Z_95 * sqrt(
        (rows + 1) / (12 * positives * (rows - positives)) * rows / effective_rows
    )


def _find_new_leaks(old: Info, new: Info) -> list[str]:
    """The new fit's findings of target leakage, for attributes on which the old fit had none."""
    old_leaks, new_leaks = (find_leak_notes(json.loads(info["notes"])) for info in (old, new))
    return [finding for attribute, finding in new_leaks.items() if attribute not in old_leaks]


def _is_regression(old: Info, new: Info) -> bool:
    """An old model may have no AUC, without which a good model of a rare class looks like the baseline."""
    may_rank_well = old["estimate_rows"] and old["estimated_auc"] is None and new["estimated_auc"] is not None
    return bool(may_rank_well or beats_baseline(old)) and not beats_baseline(new)


def _describe_regression(old: Info, new: Info) -> str:
    previous = f"Version {old['version']} had {_describe_quality(old)}."
    if not beats_baseline(old):
        previous += " Its AUC was not estimated, so it may rank well."
    if not new["estimate_rows"]:
        row_count = new["training_rows"]
        return f"With {row_count:,} rows, the new model cannot be shown to beat the baseline. {previous}"
    return (
        f"The new model is no better than the majority-class baseline on {new['estimate_rows']:,} held-out"
        f" rows: it has {_describe_quality(new)}. {previous}"
    )


def _describe_quality(info: Info) -> str:
    auc = "" if info["estimated_auc"] is None else f" and AUC {info['estimated_auc']:.3f} (baseline 0.5)"
    return f"accuracy {info['estimated_accuracy']:.1%} (baseline {info['baseline_accuracy']:.1%}){auc}"
