PYTHON ?= python3
BIN := .venv/bin
DEMO := -e sandbox --out-dir plan_output

.PHONY: demo test test-lowest test-newest sweep lint agents docs bench

demo: .venv/installed
	$(BIN)/a2a-iac plan $(DEMO)
	$(BIN)/a2a-iac apply plan_output/sandbox.plan.json $(DEMO)
	$(BIN)/a2a-iac plan --detailed-exitcode $(DEMO)
	$(BIN)/a2a-iac verify $(DEMO)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

# The same tests on the oldest Python with each dependency at its lower bound, and on the newest of everything.
test-lowest test-newest: test-%: .venv-%/installed
	.venv-$*/bin/pytest -n auto --dist worksteal

# What `test` only samples: each write, each platform switch, the pipelines and the installation.
sweep: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal -m sweep

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict a2a_iac
	$(BIN)/lint-imports

# Real agents whose SDKs cannot share a virtualenv with ours. Without them, their tests are skipped.
agents: .venv-sdk03/installed .venv-adk/installed .venv-frameworks/installed

# The generated pages and the example plan. A test fails when they are out of date.
docs: .venv/installed-dev
	$(BIN)/python -m docs.generate

bench: .venv/installed .tools/tofu
	$(BIN)/python -m bench compare

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv-lowest/installed: pyproject.toml
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --channel conda-forge python=3.11 pip
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' $< > $(@D)/lowest.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/lowest.txt --editable '.[test]'
	touch $@

.venv-newest/installed: pyproject.toml
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --channel conda-forge python pip
	$(@D)/bin/pip install --quiet --editable '.[test]'
	touch $@

.venv-%/installed: tests/agents/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --requirement $<
	touch $@

.tools/tofu:
	micromamba create --yes --quiet --prefix $@ --channel conda-forge opentofu terraform-provider-restapi

.tools/actionlint:
	micromamba create --yes --quiet --prefix $@ --channel conda-forge actionlint
