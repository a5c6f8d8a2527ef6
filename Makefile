# Each target makes the environment that it needs. bpy exists only for Python 3.11 and 3.13.
PYTHON ?= $(firstword $(foreach name,python3.13 python3.11,$(shell $(name) -c 'print("$(name)")' 2>/dev/null)))
VENV := .venv-$(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])')
RUN = $(VENV)/bin/python

# The checkout is the package, so a link gives it its name.
export PYTHONPATH = $(abspath $(VENV))/linked
export MYPYPATH = $(PYTHONPATH)

.PHONY: demo test test-addon test-engine test-long package gallery benchmark

demo: $(VENV)/installed
	$(RUN) -m cardioid render sample_blends/drink.blend -o out/demo.png --size 640x480 --time-limit 20 --checkpoint-every 0

test: $(VENV)/installed-dev
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy
	$(MAKE) --keep-going --jobs 2 test-addon test-engine

test-addon: $(VENV)/installed-dev
	$(RUN) -m pytest -m "not long" tests/addon

test-engine: $(VENV)/installed-dev
	$(RUN) -m pytest -m "not long" tests/engine tests/command

test-long: $(VENV)/installed-dev
	$(RUN) -m pytest -m long
	CARDIOID_CHECKED=1 $(RUN) -m pytest tests/addon/test_random_scenes.py

package: $(VENV)/installed
	$(RUN) -m tools.package

gallery: $(VENV)/installed
	$(RUN) -m tools.gallery $(ARGS)

benchmark: $(VENV)/installed-dev
	$(RUN) -m pip install --quiet mitsuba==3.9.1 pyluxcore==2.11.2
	$(RUN) -m tools.benchmark $(ARGS)

$(VENV)/installed: requirements.txt
	$(if $(PYTHON),,$(error Install Python 3.11 or 3.13, or name one: make PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install --quiet -r requirements.txt
	mkdir -p $(VENV)/linked
	ln -sfn ../.. $(VENV)/linked/cardioid
	touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements-dev.txt
	$(RUN) -m pip install --quiet -r requirements.txt -r requirements-dev.txt
	touch $@
