"""`ensemble`: several methods fitted on one binning, and a scheme that combines their predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..compiler import Relation
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.encoder import attach_texts
from ..encoding.training_sets import (
    build_training_set,
    measure_size,
    select_codes,
    select_validation_rows,
    split_training_set,
)
from ..encoding.values import find_mdl_thresholds
from ..errors import OptionError
from ..pipeline import Runner, require_value
from ..pipeline.progress import track_loop
from ..pipeline.stored_fields import stored_members, stored_scalar, stored_table
from ..pipeline.views import ViewBuilder
from . import get_method_class, list_option_names, make_method
from .base import Method, Predictor, choice_option
from .linear.fit import fit_linear_model
from .naive_bayes import NaiveBayes, NaiveBayesPredictor, fill_missing_logits
from .shared import add_gain_weights, normalize_scores
from .text.model import TextModel

SCHEMES = ("average", "parallel", "serial", "gated", "parallel_serial", "corrected")
_AVERAGED_MEMBERS = ("graded", "forest")
_VOTING_MEMBERS = ("naive_bayes", "tree", "forest")
_MEMBER_OPTIONS = ("trees", "max_depth", "min_leaf", "clusters")
# A tree with pure leaves is always confident, and would never defer to the next member.
_MEMBER_DEFAULTS = {"tree": {"min_leaf": 5}}


@dataclass(frozen=True, kw_only=True)
class _Corrector(NaiveBayes):
    """The regression of the `corrected` scheme. Its logits are stored and summed like naive Bayes's."""

    name = "regression"

    def fit(self, run: Runner, data: TrainingSet) -> NaiveBayesPredictor:
        def select_top_half(gains: Relation) -> Relation:
            return run.materialize(
                "methods/ensemble/top_attributes", gains=gains, attribute_scores=data.attribute_scores
            )

        linear = fit_linear_model(run, data, feature_gains=select_top_half)
        intercepts = t"SELECT class_id, intercept AS logit FROM {linear.intercepts} AS i"
        logits = t"""SELECT value_id, class_id, quantize(coefficient) AS logit
            FROM {linear.coefficients} AS c WHERE value_id > 0"""
        return NaiveBayesPredictor(
            intercepts=run.materialize_query("intercepts", intercepts),
            value_logits=fill_missing_logits(run, data, run.inline_query("logits", logits)),
            raw_importances=linear.gains,
            text=None,
        )


def _get_predictor_type(member: str) -> type[Predictor]:
    return (_Corrector if member == _Corrector.name else get_method_class(member)).predictor_type


@dataclass(frozen=True, kw_only=True)
class _Members:
    """Members that match values exactly use coarse bins: the shared fine bins, merged by MDL."""

    predictors: Mapping[str, Predictor] = stored_members("members", _get_predictor_type)
    coarse_members: Sequence[str] = stored_scalar("coarse_members")
    # value_id and coarse_id, if there are `coarse_members`.
    bin_mapping: Relation | None = stored_table("bin_mapping")

    def build_member_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        """Every member's class scores, under its name."""
        codes, scores = run.cache("codes", codes), []
        for name, predictor in self.predictors.items():
            member_codes = codes
            if name in self.coarse_members:
                member_codes = run.inline(
                    "methods/ensemble/coarse_codes", codes=codes, bin_mapping=self.bin_mapping
                )
                if text := predictor.get_text_model():
                    member_codes = attach_texts(run, member_codes, text.select_texts(run, codes))
            scores.append(_label_scores(run, name, predictor.build_scores(run, summary, member_codes)))
        return run.union("member_scores", scores)


@dataclass(frozen=True, kw_only=True)
class EnsemblePredictor(_Members, Predictor):
    displayed_views = ("standings",)

    scheme: str = stored_scalar("scheme")
    member_ranking: Relation = stored_table("standings")
    raw_importances: Relation = stored_table("raw_importances")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        add_gain_weights(views, summary, self.raw_importances)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        scores = self.build_member_scores(run, summary, codes)
        if self.scheme == "average":
            return _average_scores(run, scores)
        scores, selected = self._apply_scheme(run, scores)
        query = t"""SELECT s.row_id, s.class_id, s.probability, s.ranking_score FROM {scores} AS s
            INNER JOIN {selected} AS m ON s.row_id = m.row_id AND s.member = m.member"""
        return run.inline_query("class_scores", query)

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        scores, selected = self._apply_scheme(run, self.build_member_scores(run, summary, codes))
        return run.inline(
            "methods/ensemble/explain",
            predictions=run.inline("methods/ensemble/predictions", member_scores=scores),
            selected_members=selected,
            member_ranking=self.member_ranking,
            labels=summary.labels,
        )

    def _apply_scheme(self, run: Runner, scores: Relation) -> tuple[Relation, Relation]:
        """The `scores` with the average or the vote as another member, and the member that decides a row."""
        if self.scheme == "average":
            name, combined = "average", _average_scores(run, scores)
            query = t"SELECT DISTINCT row_id, as_text({name}) AS member FROM {combined} AS s"
            selected = run.inline_query("selected_members", query)
        else:
            predictions = run.materialize("methods/ensemble/predictions", member_scores=scores)
            name = "vote"
            combined = run.inline(
                "methods/ensemble/vote",
                predictions=predictions,
                member_ranking=self.member_ranking,
                member_count=len(self.predictors.keys() - {_Corrector.name}),
            )
            selected = run.materialize(
                "methods/ensemble/selected_members",
                predictions=predictions,
                member_ranking=self.member_ranking,
                scheme=self.scheme,
            )
        return run.union("member_scores", [scores, _label_scores(run, name, combined)]), selected

    def get_text_model(self) -> TextModel | None:
        """That of the first member that has one."""
        return next(filter(None, (member.get_text_model() for member in self.predictors.values())), None)

    def list_private_tables(self) -> tuple[str, ...]:
        members = self.predictors.items()
        return tuple(f"{name}_{table}" for name, member in members for table in member.list_private_tables())


@dataclass(frozen=True, kw_only=True)
class Ensemble(Method):
    name = "ensemble"
    predictor_type = EnsemblePredictor
    min_rows_to_skip_refit = 20_000

    members: str | Sequence[str] | None = None
    scheme: str = choice_option("average", SCHEMES)
    trees: int | None = None
    max_depth: int | None = None
    min_leaf: int | None = None
    clusters: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        names = self._list_member_names()
        object.__setattr__(self, "members", names)
        if len(names) < 2 or len(set(names)) < len(names) or self.name in names:
            raise OptionError("members must be two or more different methods, other than ensemble")
        if self.scheme == "gated" and "naive_bayes" not in names:
            raise OptionError('the scheme "gated" needs naive_bayes among the members')
        methods = self._create_methods()
        for option in _MEMBER_OPTIONS:
            if getattr(self, option) is not None:
                values = [getattr(method, option) for method in methods if hasattr(method, option)]
                if not values:
                    raise OptionError(f'none of the members {", ".join(names)} has the option "{option}"')
                object.__setattr__(self, option, values[0])

    def _list_member_names(self) -> tuple[str, ...]:
        if self.members is None:
            return _AVERAGED_MEMBERS if self.scheme == "average" else _VOTING_MEMBERS
        names = self.members.split(",") if isinstance(self.members, str) else self.members
        if not isinstance(names, list | tuple):
            raise OptionError('members must be a list of methods, or a text such as "graded,forest"')
        return tuple(str(name).strip() for name in names)

    def _create_methods(self) -> list[Method]:
        def create_method(name: str) -> Method:
            shared = {"seed", *_MEMBER_OPTIONS}.intersection(list_option_names(name))
            options = {option: value for option in shared if (value := getattr(self, option)) is not None}
            return make_method(name, _MEMBER_DEFAULTS.get(name, {}) | options)

        return [create_method(name) for name in self._list_member_names()]

    @property
    def supports_text(self) -> bool:
        return any(method.supports_text for method in self._create_methods())

    def fit(self, run: Runner, data: TrainingSet) -> EnsemblePredictor:
        correctors = [_Corrector(seed=self.seed)] if self.scheme == "corrected" else []
        members, weights = _fit_members(run, data, [*self._create_methods(), *correctors])
        importances = t"""SELECT attribute_id, sum(quantize_fine(weight)) AS raw_importance
            FROM {weights} AS w GROUP BY attribute_id"""
        return EnsemblePredictor(
            **vars(members),
            scheme=self.scheme,
            raw_importances=run.materialize_query("raw_importances", importances),
            member_ranking=self._rank_members(run, data),
        )

    def _rank_members(self, run: Runner, data: TrainingSet) -> Relation:
        indexed = [(name, index) for index, name in enumerate(self._list_member_names(), 1)]
        names = run.inline_query("member_names", run.sql.select_values(["member", "member_index"], indexed))
        if self.scheme in ("average", "corrected"):
            # These schemes need no best member.
            columns = t"member, cast(NULL AS DOUBLE) AS accuracy, cast(member_index AS INTEGER) AS rank"
            return run.materialize_query("member_ranking", t"SELECT {columns} FROM {names} AS m")
        table, row_count = data.table, require_value(measure_size(run, data).training_rows)
        validation_size = min(row_count // 4, self.max_validation_rows)
        validation_rows = select_validation_rows(run, table, data.shuffle, row_count, validation_size)
        data = split_training_set(run, table, data.shuffle, validation_rows)
        members, _ = _fit_members(run, data, self._create_methods())
        scores = members.build_member_scores(run, data, select_codes(run, table, validation_rows))
        return run.materialize(
            "methods/ensemble/member_ranking",
            member_names=names,
            predictions=run.inline("methods/ensemble/predictions", member_scores=scores),
            validation_rows=validation_rows,
        )


def _fit_members(run: Runner, data: TrainingSet, methods: Sequence[Method]) -> tuple[_Members, Relation]:
    """The members, and the weight of each attribute that each one selected."""
    coarse_members = [method.name for method in methods if method.get_binning().strategy == "mdl"]
    coarse_data, bin_mapping = _merge_bins(run, data) if coarse_members else (data, None)
    predictors, weights = {}, []
    for method in track_loop(methods, "member"):
        member_data = coarse_data if method.name in coarse_members else data
        predictors[method.name] = method.fit(run, member_data)
        predictors[method.name].add_views(views := ViewBuilder.create_inline(run), member_data)
        query = t"""SELECT attribute_id, cast(weight AS DOUBLE) AS weight
            FROM {views.relations["weights"]} AS w WHERE selected"""
        weights.append(run.inline_query("member_weights", query))
    members = _Members(predictors=predictors, coarse_members=coarse_members, bin_mapping=bin_mapping)
    return members, run.union("member_weights", weights)


def _merge_bins(run: Runner, data: TrainingSet) -> tuple[TrainingSet, Relation]:
    """`data` in coarse bins, and the `bin_mapping`."""
    intervals = run.materialize(
        "methods/ensemble/bin_intervals", counts=data.effective.counts, domain=data.domain, kinds=data.kinds
    )
    thresholds = find_mdl_thresholds(run, intervals)
    mapping = run.materialize(
        "methods/ensemble/bin_mapping", thresholds=thresholds, domain=data.domain, kinds=data.kinds
    )
    table = replace(
        data.table,
        domain=run.materialize("methods/ensemble/coarse_domain", domain=data.domain, bin_mapping=mapping),
        row_codes=run.materialize(
            "methods/ensemble/coarse_codes", codes=data.table.row_codes, bin_mapping=mapping
        ),
    )
    return build_training_set(run, table, data.shuffle, data.validation_rows), mapping


def _average_scores(run: Runner, member_scores: Relation) -> Relation:
    """The mean of the members' probabilities. A class that a member omits counts as 0 there."""
    query = t"""SELECT row_id, class_id, sum(floor(probability * 1e12 + 0.5)) AS unnormalized_score
        FROM {member_scores} AS s GROUP BY row_id, class_id"""
    return normalize_scores(run, run.inline_query("average", query))


def _label_scores(run: Runner, member: str, class_scores: Relation) -> Relation:
    return run.inline("methods/ensemble/member_scores", member=member, class_scores=class_scores)
