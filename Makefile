RUN := scripts/run.sh
RUN_CURRENT := scripts/run.sh --current
RUN_LATEST := scripts/run.sh --latest
NEED_QIIME := tests/plugin tests/data/test_through_qiime.py tests/test_manual.py tests/test_tutorials.py

.PHONY: help env env-dev env-current env-latest demo lint test test-current test-latest bench validate clean

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "make %-14s%s\n", $$1, $$2 }'

env: ## install into the active QIIME 2 environment, or else build .venv/
	@scripts/env.sh

env-dev: ## the same, with the tools that the checks need
	@scripts/env.sh --dev

env-current: ## build .venv-current/, on today's framework and libraries
	@scripts/env-current.sh

env-latest: ## build .venv-latest/, on the newest Python and libraries, without QIIME 2
	@scripts/env-latest.sh

demo: env ## run the whole analysis on a built-in example
	@$(RUN) bash scripts/demo.sh

lint: env-dev ## run the linters, the format checks and the type checker
	$(RUN) python -m ruff check .
	$(RUN) python -m ruff format --check .
	$(RUN) python -m mypy
	npx --no-install biome ci --error-on-warnings

# `qiime --help` fills q2cli's cache, which the test workers would otherwise race to write.
test: lint ## lint, then run the tests; ARGS go to pytest
	@$(RUN) qiime --help >/dev/null
	$(RUN) python -m pytest -n 2 $(ARGS)

test-current: env-current ## run the tests in .venv-current/; ARGS go to pytest
	@$(RUN_CURRENT) qiime --help >/dev/null
	$(RUN_CURRENT) python -m pytest -n 2 $(ARGS)

test-latest: env-latest ## run the tests that need no QIIME 2 in .venv-latest/; ARGS go to pytest
	$(RUN_LATEST) python -m pytest -n 2 $(addprefix --ignore=,$(NEED_QIIME)) $(ARGS)

bench: env ## measure the speed table; takes ARGS
	$(RUN) python -m benchmarks $(ARGS)

validate: env ## measure the calibration tables; takes ARGS
	$(RUN) python -m validation $(ARGS)

clean: ## remove the environments, the demo's output and all caches
	rm -rf .venv .venv-current .venv-latest node_modules build dist demo runinfo *.egg-info .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -prune -exec rm -rf {} +
