# Each target makes the environment that it needs from the pins in requirements/.
PYTHON ?= python3
RUN := .venv/bin
DEV := .venv-dev/bin
EXAMPLE := examples/bikeshare

.PHONY: demo test test-model test-tools lint types check format pins

demo: .venv/ready ## Run the example's suite with the flag off, off again and on; write the reports to build/demo
	rm -rf build/demo
	$(RUN)/flagdiff run --flag NEW_BACKEND=off,on --recordings build/demo/runs --out build/demo \
		--serve '$(RUN)/python $(EXAMPLE)/server.py {port}' --target 'http://127.0.0.1:{port}' \
		-- $(RUN)/python $(EXAMPLE)/suites/smoke.py; test $$? -eq 1
	@echo "The gate failed, as it should: the example has three migration bugs. Open build/demo/report.html."

# Without cached bytecode, each worker and each fresh interpreter would compile all that it imports.
test: .venv-dev/ready
	PATH="$(CURDIR)/$(DEV):$$PATH" PYTHONDONTWRITEBYTECODE= pytest -q -n auto --dist worksteal

test-model: .venv-dev/ready ## The tests that download a real embedding model
	$(DEV)/pytest -q -m model

test-tools: .venv-dev/ready build/tools/ready ## The recipes for Playwright, pytest, Newman and Hurl; needs Node
	PATH="$(CURDIR)/$(DEV):$$PATH" pytest -q -m tools tests/recording

build/tools/ready: tests/recording/package.json
	mkdir -p $(@D) && cp $< $(@D)
	cd $(@D) && npm install --silent --no-audit --no-fund --no-package-lock
	touch $@

lint: .venv-dev/ready
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/lint-imports

types: .venv-dev/ready
	$(DEV)/mypy

check: lint types test

format: .venv-dev/ready
	$(DEV)/ruff check --fix-only .
	$(DEV)/ruff format .

pins: ## Resolve requirements/ again; needs uv
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements/run.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml \
		--all-extras --group dev -c requirements/run.txt -o requirements/dev.txt
	$(MAKE) hashes

.venv/ready: requirements/run.txt pyproject.toml
.venv-dev/ready: requirements/dev.txt pyproject.toml
.venv/ready .venv-dev/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $(filter requirements/%,$^)
	$(@D)/bin/pip install --quiet --no-deps --editable .
	touch $@

-include mk/*.mk
