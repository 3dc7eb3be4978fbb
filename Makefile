VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
PORT ?= 8080

.PHONY: setup demo up test test-live lint pin

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -r requirements.txt
	$(BIN)/uv pip install --quiet --python .venv --no-deps --editable .
	$(BIN)/python -m forecasting_lib.demo.compile
	touch $@

demo: setup
	@scripts/demo

up: setup
	@echo "Airflow will be at http://localhost:$(PORT), user admin."
	@echo "Its password is in .airflow/simple_auth_manager_passwords.json.generated"
	PORT=$(PORT) scripts/airflow standalone

test: setup
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

test-live: setup
	FORECAST_TEST_KILLS=100 $(BIN)/pytest -n 2 tests/store -k test_a_kill
	$(BIN)/pytest -m live tests/live tests/pipeline $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pin: setup
	$(BIN)/uv pip compile --quiet --upgrade pyproject.toml --extra deploy --extra dev --universal --python-version $(VERSION) \
		--no-annotate --custom-compile-command "make pin" -o requirements.txt
