# make run                       the experiments under `run:` in config.yaml
# make run ARGS="--config run=paper"
# make test                      lint, types and tests
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test libgomp

run: .venv/installed
	$(BIN)/python -m snakemake --cores $(CORES) $(ARGS)

test: .venv/installed-for-tests
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(BIN)/python -m snakefmt --check Snakefile workflow
	$(BIN)/python -m mypy
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[cluster,datasets]"
	$(BIN)/python -c "import lightgbm" 2>/dev/null || $(MAKE) libgomp
	touch $@

# LightGBM's Linux wheel needs libgomp, which a bare system lacks. scikit-learn's wheel carries one.
libgomp:
	$(BIN)/python -m pip install --quiet patchelf
	cd .venv/lib/python*/site-packages && cp scikit_learn.libs/libgomp* lightgbm/lib/libgomp.so.1
	$(BIN)/patchelf --set-rpath '$$ORIGIN' .venv/lib/python*/site-packages/lightgbm/lib/lib_lightgbm.so

.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[cluster,datasets,test]"
	touch $@
