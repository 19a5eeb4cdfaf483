PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test suite lint bench pins

demo: $(READY)
	$(BIN)/python examples/demo.py

test: $(READY)
	@$(MAKE) --no-print-directory -j2 lint suite

suite: $(READY)
	$(BIN)/rebut check --modules --text
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# One that lacks its peer does not keep the others from running.
bench: $(READY)
	@status=0; for script in benchmarks/*.py; do \
		echo "== $$script"; $(BIN)/python $$script || status=1; \
	done; exit $$status

# Pins whatever .venv now holds.
pins:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q engine mcp_server
	touch $@
