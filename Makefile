VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= python3
DBT := $(VENV)/dbt
LOWEST := $(VENV)/lowest
PEERS := $(VENV)/peers
PEER_PYTHON ?= python3.14
LOWEST_TESTS := \
	tests/unit/test_compiler.py \
	tests/unit/test_translation.py \
	tests/methods/test_worked_example.py \
	tests/cli/test_cli.py::test_model_lifecycle \
	tests/cli/test_cli.py::test_a_terminal_gets_a_table_in_which_text_stays_text \
	tests/cli/test_cli.py::test_help_loads_no_engine \
	'tests/engines/test_engines.py::test_every_method_on_postgres[ties-label-tree]' \
	tests/api/test_operations.py::test_a_postgres_function_scores_the_row_that_it_is_given \
	tests/api/test_privacy.py::test_a_role_that_may_score_cannot_read_keys_or_unneeded_rows \
	tests/api/test_files.py::test_gzip_parquet_and_excel \
	tests/api/test_report.py::test_the_page_stands_alone_and_text_stays_text \
	tests/api/test_sklearn.py::test_pickle_and_importances \
	tests/macros/test_sql_fit.py::test_the_client_alone_can_install_fit_and_score \
	tests/formats/test_released_duckdb.py::test_every_action_gives_its_results_read_only

# Each worker takes consecutive tests, so it builds a module's fixtures once.
PARALLEL := -q -n 2 --dist worksteal

.PHONY: demo install-checks test test-slow test-dbt test-lowest test-engines test-spark-slow lint bench

demo: $(VENV)/.base
	$(BIN)/awps demo

# All that the checks install into $(VENV). With it in place, they can run at the same time.
install-checks: $(VENV)/.test $(VENV)/.lint $(VENV)/.postgres $(VENV)/.connect $(VENV)/.test-exports

test: $(VENV)/.test
	$(BIN)/pytest $(PARALLEL) -m "not engines and not slow"

test-slow: $(VENV)/.test
	$(BIN)/pytest $(PARALLEL) -m "not engines and slow"

test-dbt: $(VENV)/.test $(DBT)/.installed
	AWPS_DBT=$(abspath $(DBT))/bin/dbt $(BIN)/pytest -q tests/macros/test_dbt.py

# A short test with each dependency at the lowest version that pyproject.toml allows. Needs PostgreSQL, and
# CI gives it the oldest that is supported.
test-lowest: $(LOWEST)/.test
	$(LOWEST)/bin/pytest $(PARALLEL) -m "" $(LOWEST_TESTS)

# Needs PostgreSQL's server programs, MySQL's or MariaDB's, and Java 17; the tests start and stop the servers.
test-engines: $(VENV)/.test $(VENV)/.postgres $(VENV)/.connect $(VENV)/.test-exports
	$(BIN)/pytest -q -n 2 --dist loadfile -m "engines and not slow"

# A fit of every method on Spark, which takes a third of a second to plan each statement. Too long for CI.
test-spark-slow: $(VENV)/.test $(VENV)/.postgres $(VENV)/.connect
	$(BIN)/pytest -q -m "engines and slow"

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 2 sql

bench: $(VENV)/.bench $(PEERS)/.installed

# CatBoost and orbital have no release for Python 3.15, so benchmarks/peer_process.py runs them here.
# orbital's converter cannot be imported beside scikit-learn 1.10.
$(PEERS)/.installed:
	$(PEER_PYTHON) -m venv --clear $(PEERS)
	$(PEERS)/bin/pip install -q catboost orbital 'scikit-learn<1.10'
	touch $@

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

# dbt's pins clash with the other extras', and dbt-core 1.12 downloads from GitHub as it installs.
# dbt-core 1.11 pins a mashumaro that cannot be imported on Python 3.15.
$(DBT)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(DBT)
	$(DBT)/bin/pip install -q dbt-duckdb 'dbt-core<1.12' $$(grep -oE 'duckdb>=[^"]+' pyproject.toml)
	$(DBT)/bin/pip install -q --no-deps --upgrade mashumaro
	touch $@

$(LOWEST)/.test: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '"[^" ]+>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pip install -q -c $(LOWEST)/bounds.txt -e ".[test,postgres]"
	touch $@

$(VENV)/.%: $(VENV)/.base
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
