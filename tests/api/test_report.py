import re
from html.parser import HTMLParser

import numpy as np
import pytest
from support.duckdb_release import MODELS, open_fixture
from support.tables import make_categories, make_customers

import awps_sql as awps

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
MARKUP = "<script>alert(1)</script>"
HEADINGS = ["Model quality", "Attribute importance", "Decision threshold", "Drift and versions"]
LINEAR_ESTIMATED_OPTIONS = {"rounds": 0, "vote": "no"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(re.sub(r"(?s)<style>.*?</style>", "", html))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.text += " " * (tag not in ("b", "code"))

    def handle_data(self, data):
        self.text += data

    def get_section(self, heading):
        """The text of a section."""
        return re.split("|".join(map(re.escape, HEADINGS)), self.text.rpartition(heading)[2])[0]


def make_markup_table(rows, seed):
    """Markup in a name, a label, a category and a tag. A twentieth of the rows are positive."""
    table = make_customers(rows, seed).replace({"contract": {"monthly": MARKUP + "c"}})
    is_positive = (table.churned == "yes") & (table.tenure < 15) & (table.contract == MARKUP + "c")
    table["churned"] = np.where(is_positive, MARKUP, "no")
    has_tag = np.random.default_rng(seed).random(rows) < np.where(is_positive, 0.5, 0.05)
    table["tags"] = [f"x{n % 37}, y{n % 11}" + f", {MARKUP}t" * tag for n, tag in enumerate(has_tag.tolist())]
    return table.rename(columns={"tenure": MARKUP + "a"})


@pytest.fixture(scope="module")
def markup_report():
    model = awps.fit(make_markup_table(900, 0), "churned", name=MARKUP, **LINEAR_ESTIMATED_OPTIONS)
    table = make_markup_table(400, 1).assign(paperless=True)
    return model, table, Page(model.report(table))


def test_the_page_stands_alone_and_text_stays_text(markup_report):
    page = markup_report[2]
    assert re.findall("|".join(map(re.escape, HEADINGS)), page.text) == HEADINGS * 2
    assert all(MARKUP + end in page.get_section(HEADINGS[1]) for end in "act")
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("src", "href"))


def test_a_rare_class_reports_auc_first(markup_report):
    model, table, page = markup_report
    metrics = model.evaluate(table).drop_duplicates("metric").set_index("metric").value
    tiles = [f"{metrics.roc_auc:.3f}AUC", f"{metrics.lift_at_k:.1f}×lift", f"{metrics.accuracy:.1%}accuracy"]
    offsets = [page.get_section(HEADINGS[0]).index(tile) for tile in tiles]
    assert offsets == sorted(offsets)
    assert page.get_section(HEADINGS[0]).startswith(" It beats the majority-class baseline")


def test_the_thresholds_are_those_of_threshold():
    model, table = awps.fit(make_customers(), "churned", method="naive_bayes"), make_customers(seed=1)
    section = Page(model.report(table)).get_section(HEADINGS[2])
    for ratio in (1, 10):
        selection = model.threshold(table, cost_fp=1, cost_fn=ratio)
        shares = f"{selection['precision']:.1%} {selection['recall']:.1%}"
        assert f" {ratio} {selection['threshold']:.12g} {selection['flagged']} {shares} " in section


def test_drift_names_what_has_shifted_even_without_labels(markup_report):
    model, table, _ = markup_report
    page = Page(model.report(table.drop(columns="churned")))
    assert "paperless" in re.search(r"Shifted since training: (.*?)\. ", page.get_section(HEADINGS[3]))[1]
    assert f"{model.info['estimated_auc']:.3f}AUC" in page.get_section(HEADINGS[0])
    assert "svg" not in page.tags


def test_the_baseline_check_uses_the_given_rows(markup_report):
    model, table, _ = markup_report
    shuffled = table.assign(churned=np.random.default_rng(0).permutation(table.churned))
    assert "not significantly better than the majority-class baseline" in Page(
        model.report(shuffled)
    ).get_section(HEADINGS[0])


@pytest.mark.parametrize("label", ["no", MARKUP, None])
def test_rows_of_one_class_or_none_give_no_thresholds(markup_report, label):
    model, table, _ = markup_report
    page = Page(model.report(table.head(40).assign(churned=label)))
    assert "give the report labelled rows" in page.get_section(HEADINGS[2])
    assert not re.search(r"\bnan\b|None", page.text)


def test_many_classes_list_their_errors_and_coverage():
    table = make_categories(300, 4, 25)
    model = awps.fit(table, "label", method="pmc")
    page, confusion = Page(model.report(table)), model.confusion(table)
    max_error_count = confusion[confusion.actual != confusion.predicted].row_count.max()
    assert re.search(rf"most common errors actual predicted rows k\d+ k\d+ {max_error_count} ", page.text)
    assert "Coverage against accuracy" in page.get_section(HEADINGS[2])


def test_versions_the_saved_cut_and_warnings(con, tmp_path):
    con.from_df(make_customers(120).assign(fee=lambda rows: rows.churned == "yes")).create("training")
    model = awps.fit("training", "churned", name="m", db=con, method="naive_bayes")
    model.refit("FROM training LIMIT 100").save_threshold(0.125)
    page = Page(model.report("FROM training LIMIT 100", out=tmp_path / "report.html"))
    assert re.search(r"2 \(current\) .* – 100 .* 0.125 1 .* training 120 ", page.get_section(HEADINGS[3]))
    assert "saved threshold is 0.125" in page.get_section(HEADINGS[2])
    assert all(text in page.get_section(HEADINGS[0]) for text in ('"fee" leaks the target', "optimistic"))
    assert Page(awps.load("m@1", con).report()).text.startswith("Model m m version 1 ")
    with pytest.raises(awps.ExistsError):
        model.report(out=tmp_path / "report.html")


def test_a_model_with_no_estimate_says_so():
    model = awps.fit("SELECT range % 2 AS x, x AS y FROM range(6)", "y", method="pmc")
    assert "There is no estimate" in Page(model.report()).get_section(HEADINGS[0])


@pytest.fixture(scope="module")
def released_con(tmp_path_factory):
    with open_fixture("release_0.2.0.duckdb.gz", tmp_path_factory.mktemp("released")) as con:
        yield con


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_every_method_of_format_1(released_con, name):
    model = awps.load(name, released_con)
    page = Page(model.report("new"))
    expected = released_con.sql(f"SELECT value FROM evaluate_{name} WHERE metric = 'accuracy'").fetchall()[0][
        0
    ]
    assert f"{expected:.1%}accuracy" in page.get_section(HEADINGS[0])
    assert "across its values" in page.get_section(HEADINGS[1])
    assert "1 (current)" in page.get_section(HEADINGS[3])


@pytest.mark.engines
def test_every_engine_writes_the_same_page(engine_client, con, markup_report):
    model, table, page = markup_report
    assert all(title in page.text for title in ("1 to ", "strongest words", "Patterns may overlap", "Gains"))
    con.from_df(table).create("new")
    server_page = Page(
        model.copy(engine_client.db, new_name="page", with_training_rows=True).report(
            engine_client.copy_table(con, "new")
        )
    )
    assert [server_page.get_section(heading) for heading in HEADINGS] == list(map(page.get_section, HEADINGS))


def test_notebook_summary(markup_report):
    page = Page(markup_report[0]._repr_html_())
    assert "Expected AUC" in page.text
    assert MARKUP + "a" in page.text
    assert "script" not in page.tags


def test_a_page_is_of_one_model_after_a_replace(con):
    stale = awps.fit(make_customers(), "churned", name="m", db=con, method="rules", estimate=False)
    fresh = awps.fit(
        make_categories(100, 3, 2), "label", name="m", db=con, method="pmc", replace=True, estimate=False
    )
    assert stale.report() == fresh.report()
