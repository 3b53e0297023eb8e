"""Free text and tags, scored by their tokens."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference import text as reference_text
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support.models import get_probabilities, get_small_options
from support.tables import make_checkerboard, make_tickets

import awps_sql as awps
from awps_sql.errors import AwpsWarning, OptionError

NEW = make_tickets(300, seed=1)


def compute_accuracy(model, rows):
    return (model.predict(rows).predicted_team == rows.team).mean()


def add_size_column(table, seed):
    size = np.random.default_rng(seed + 100).integers(0, 5, len(table))
    return table.assign(size=size + 2 * (table.team == "t0"))


@pytest.fixture(scope="module")
def ticket_model():
    """A model of a text and a number."""
    with duckdb.connect() as con:
        con.from_df(add_size_column(make_tickets(600, seed=0), 0)).create("tickets")
        new = add_size_column(NEW, 1)
        new.loc[:2, "note"] = [None, "qqq jjj", 'it\'s "a"; DROP TABLE x --']
        con.from_df(new).create("new")
        yield awps.fit("tickets", "team", db=con, name="desk", rounds=2)


@pytest.mark.parametrize("classes", [2, 4, 103])
def test_naive_bayes_matches_the_reference(classes):
    table, new = make_tickets(max(300, 12 * classes), 0, classes), make_tickets(12, 1, classes).note.tolist()
    # An unknown token with a known stem, no known token, and a text that is summed in several chunks.
    new += [f"{word}xx " * 2 for word in new[0].split()[:3]] + ["qqq", (new[1] + " ") * 2000]
    with awps.fit(table, "team", method="naive_bayes", estimate=False) as model:
        actual = get_probabilities(model, pd.DataFrame({"note": new}))
    expected = pd.DataFrame(reference_text.predict_naive_bayes(table.note, table.team, new))
    assert actual.to_numpy() == approx(expected[actual.columns].to_numpy(), abs=0.004)
    assert actual.max(axis=1)[:12].mean() > 1.5 / classes


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "rows"), [(2, 400), (40, 1600), (103, 2500)])
def test_graded_does_as_well_as_logistic_regression_on_tf_idf(classes, rows):
    table, new = make_tickets(rows, 0, classes), make_tickets(500, 1, classes)
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(table.note, table.team)
    with awps.fit(table, "team") as model:
        assert 'Read as free text, by its words: "note".' in model.notes
        assert compute_accuracy(model, new) > peer.score(new.note, new.team) - 0.03 > 0.75


@pytest.mark.parametrize(
    "letters", ["абвгдежзиклмнпрст", "αβγδεζηθικλμνξπρ", "ابتثجحخدذرزسش", "कखगचजटडतदनपबम"]
)
def test_any_script_with_spaces(letters):
    with awps.fit(
        make_tickets(300, 0, letters=letters), "team", method="naive_bayes", estimate=False
    ) as model:
        new = make_tickets(100, 1, letters=letters)
        assert compute_accuracy(model, new.assign(note=new.note.str.upper())) > 0.8


def test_uninformative_text_does_not_mask_the_trees():
    table, new = (make_checkerboard(n, n).assign(note=make_tickets(n, n).note) for n in (1500, 400))
    with awps.fit(table, "y", rounds=6) as model:
        assert (model.predict(new).predicted_y == new.y).mean() > 0.9
        assert model.view("importance").set_index("attribute").importance["note"] < 0.1


def test_the_last_pass_does_not_undo_an_early_stop():
    """The tokens barely predict a rare class, so the regression stops early."""

    def make_weak_signal_table(seed):
        random = np.random.default_rng(seed)
        words = random.choice([3 * letter for letter in "abcdefghiklmn"], (10_000, 6))
        probability = np.where((words == "ggg").any(axis=1), 0.04, 0.01)
        return pd.DataFrame(
            {"note": list(map(" ".join, words)), "y": random.random(len(words)) < probability}
        )

    with awps.fit(make_weak_signal_table(0), "y", rounds=0) as model:
        drift = model.drift(make_weak_signal_table(99))
    assert drift.psi[drift.is_prediction].item() < 0.05


def test_explain_adds_up_to_the_probabilities(ticket_model):
    lines = ticket_model.explain("new")
    exp_logits = np.exp(
        lines.pivot_table(index="row_id", columns="class", values="contribution", aggfunc="sum")
    )
    assert exp_logits.div(exp_logits.sum(axis=1), axis=0).to_numpy() == approx(
        get_probabilities(ticket_model, "new").to_numpy(), abs=1e-5
    )
    explained = set(lines.value[(lines.part == "word") & (lines.row_id == 4)])
    assert set(filter(None, reference_text.split_words(NEW.note[3]))) <= explained


def test_reasons_name_the_words_of_the_winning_class(ticket_model):
    scored = ticket_model.predict("new", reasons=1)[3:]
    words = scored.reasons.str.extract(r'^note has "(\w+)"$')[0].dropna()
    table = make_tickets(600, seed=0)
    majority_classes = [table.team[table.note.str.lower().str.contains(word)].mode()[0] for word in words]
    assert len(words) > 200 and (scored.predicted_team[words.index] == majority_classes).mean() > 0.95


def test_every_interface_gives_the_same_predictions(ticket_model):
    con, columns = ticket_model.connection, "predicted_team, round(predicted_confidence, 8) AS confidence"
    best = get_probabilities(ticket_model, "new")
    expected = list(zip(best.idxmax(axis=1), best.max(axis=1).round(8), strict=True))
    ticket_model.predict("new", into="scored")
    for rows in (
        "scored",
        "awps_desk.predict('new')",
        f"({ticket_model.sql(source='new').strip().rstrip(';')})",
    ):
        assert con.execute(f"SELECT {columns} FROM {rows}").fetchall() == expected
    with duckdb.connect() as other:
        other.from_df(con.table("new").df()).create("new")
        standalone_query = ticket_model.export(select="new").strip().rstrip(";")
        assert other.execute(f"SELECT {columns} FROM ({standalone_query})").fetchall() == expected
        other.execute(ticket_model.export())
        assert other.execute(f"SELECT {columns} FROM awps_desk.predict('new')").fetchall() == expected


@pytest.mark.parametrize("method", ["graded", "naive_bayes"])
def test_rare_words_and_long_numbers_are_not_stored(con, method):
    table = make_tickets(300, 0).assign(customer=np.arange(300) // 5)
    table.loc[:4, "note"] += " Wexquy"
    table.loc[[10, 20], "note"] += " Jywq"
    table.loc[::10, "note"] += " 9876543210 Everyday"
    awps.fit(table, "team", db=con, name="m", group="customer", **get_small_options(method))
    names = con.execute("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'awps_m'").fetchall()
    stored = str([con.execute(f'FROM awps_m."{name}"').fetchall() for (name,) in names]).lower()
    assert "everyday" in stored
    assert [secret for secret in ("wexq", "jywq", "9876543") if secret in stored] == []


def split_tags(rows):
    return rows.note.str.lower().str.findall(r"\w+").map(lambda tags: [f"{tag} x" for tag in tags])


def test_tags_in_a_text_or_a_list_in_any_order():
    table, new = make_tickets(300, 0), make_tickets(100, 1)
    with awps.fit(table.assign(note=split_tags(table).str.join(", ")), "team", method="naive_bayes") as model:
        assert 'Read as lists of tags: "note".' in model.notes
        listed = new.assign(note=split_tags(new))
        assert compute_accuracy(model, listed) > 0.8
        backwards = listed.assign(note=listed.note.map(lambda tags: "|".join(tags[::-1]).upper()))
        assert get_probabilities(model, backwards).to_numpy() == approx(
            get_probabilities(model, listed).to_numpy()
        )


def test_text_and_categorical_override_what_is_recognised():
    table = make_tickets(300, 0)
    short = table.assign(note=table.team + " " + (table.index % 7).astype(str) + "x")
    for rows, options, parsed_type in (
        (short, {}, "categories"),
        (short, {"text": "note"}, "free text, by its words"),
        (table, {"categorical": "note"}, "categories"),
    ):
        with awps.fit(rows, "team", method="naive_bayes", estimate=False, **options) as model:
            assert f'Read as {parsed_type}: "note".' in model.notes
    with pytest.raises(OptionError, match="both text and categorical"):
        awps.fit(table, "team", text="note", categorical="note")


def test_a_method_that_cannot_read_words_says_so():
    with awps.fit(add_size_column(make_tickets(100, 0), 0), "team", method="paper", estimate=False) as model:
        assert any('cannot use the words of "note"' in note for note in model.notes)


def test_an_ensemble_reads_words():
    with awps.fit(
        add_size_column(make_tickets(300, 0), 0), "team", estimate=False, **get_small_options("ensemble")
    ) as model:
        assert compute_accuracy(model, add_size_column(NEW, 1)) > 0.8


def test_other_words_warn_and_drift(ticket_model):
    foreign = add_size_column(make_tickets(300, 1, letters="qwxyj"), 1)
    with pytest.warns(AwpsWarning, match="have no word that the model knows"):
        ticket_model.predict(foreign)
    same, other = (ticket_model.drift(rows).set_index("attribute").psi["note"] for rows in ("new", foreign))
    assert same < 0.2 and other > 1
