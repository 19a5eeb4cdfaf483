PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
BIN := .venv/bin
READY := .venv/.ready
MUTANTS ?= .venv/mutants
FUZZER ?= .venv/fuzzer

.PHONY: demo test suite lint bench fuzz mutants pins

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

# Guided by atheris, which is kept apart from the pinned packages. OPTIONS=--blind does without it.
fuzz: $(READY)
	$(if $(filter --blind,$(OPTIONS)),,test -d $(FUZZER) || $(BIN)/python -m pip install --quiet --disable-pip-version-check --target $(FUZZER) atheris==3.0.0)
	PYTHONPATH="tests:$(FUZZER)" nice $(BIN)/python -m fuzzing.campaign $(ONLY) $(OPTIONS)

# On a clone of the last commit, with tools of its own. See docs/testing.md.
mutants: $(READY)
	test -x $(MUTANTS)/env/bin/python || $(BIN)/python -m venv $(MUTANTS)/env
	$(MUTANTS)/env/bin/python -m pip install --quiet --disable-pip-version-check cosmic-ray==8.9.0
	cd $(MUTANTS) && rm -rf clone outcomes && git clone --quiet "$(CURDIR)" clone
	cd $(MUTANTS)/clone && for group in $(or $(ONLY),verdicts weakening graphs); do \
		PYTHONHASHSEED=0 PYTHONPATH="engine:mcp_server:$(abspath $(wildcard .venv/lib/*/site-packages))" \
		nice ../env/bin/python tests/mutation/run.py $$group ../outcomes $(OPTIONS) || exit 1; \
	done

# Pins whatever .venv now holds.
pins:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q engine mcp_server
	touch $@
