PYTHON ?= python$(shell cat .python-version)
MODEL ?= models:/habit-vgg16@champion
PORT ?= 3000
GPU ?= 1

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true
export MLFLOW_MODEL_CATALOG_URI :=

INSTALLED := .venv/.installed
WEB_RUNTIME := src/cloudhabit/service/static/onnxruntime-web
SWAGGER_UI := src/cloudhabit/service/static/swagger-ui

.PHONY: run test lint serve mlflow install pins dist bento bundled bundled-outline bundled-sky web-runtime swagger-ui check-wheel check-image

# Data that is already here may hold new labels, so it is pulled only when absent.
# DVC refuses a dvc.lock that git ignores, so the demo's waits in build/. One that is here is yours, and stays.
run: $(INSTALLED)
	test -d data || .venv/bin/dvc pull data.dvc
	@mkdir -p build; if test ! -e dvc.lock; then \
		trap 'test ! -e dvc.lock || mv dvc.lock build/' EXIT; trap 'exit 130' INT TERM; \
		test ! -e build/dvc.lock || cp build/dvc.lock .; \
	fi; .venv/bin/dvc repro
	@echo
	@echo "Table:    results/particles.parquet"
	@echo "Gate:     results/summary.md"
	@echo "Report:   results/report.html"
	@echo "Networks: results/comparison/index.html, or 'make mlflow' and open http://127.0.0.1:5000"
	@echo "API:      'make serve', then: curl -F files=@SHEET.png http://127.0.0.1:$(PORT)/v1/particles"

test: $(INSTALLED)
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

serve: $(INSTALLED)
	.venv/bin/cloudhabit serve --model '$(MODEL)' --port $(PORT)

mlflow: $(INSTALLED)
	.venv/bin/mlflow server --backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///mlflow.db}" --host 127.0.0.1 --workers 1

install: $(INSTALLED)

# Installs the wheel alone in a clean environment, and uses it from outside the checkout.
check-wheel: $(INSTALLED)
	bash tests/check_wheel.sh

# Builds the serve image, starts it, and has it classify a sheet.
check-image: $(INSTALLED)
	bash tests/check_image.sh

# The wheel and the champions of a release. It stops unless the data validates; a refused model leaves a summary.
dist: $(INSTALLED)
	rm -rf dist results/summary.md
	.venv/bin/cloudhabit retrain --labels labels || test -f results/summary.md
	.venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	tar -czf dist/model.tar.gz -C build/habit/incumbents network fast
	cp results/summary.md dist/gate.md

# Packs MODEL into a Bento, which needs no registry. With GPU=0 it neither asks for a GPU nor installs torch.
bento: $(INSTALLED)
	BENTOML_DO_NOT_TRACK=true .venv/bin/python serving/pack.py '$(MODEL)' --gpu $(GPU)

# Trains the bundled habit models anew from SHEETS, the folder of campaigns that labels/README.md describes.
bundled: $(INSTALLED)
	cd '$(SHEETS)' && shasum --algorithm 256 --check --quiet '$(CURDIR)/labels/sheets.sha256'
	test -d build/bundled || .venv/bin/cloudhabit init build/bundled --campaigns '$(SHEETS)' --labels labels
	sed -e 's/^profile: .*/profile: standard/' -e '/^fine_tune:/,/^$$/c\fine_tune: null' params.yaml > build/bundled/params.yaml
	cp labels/cpi.csv build/bundled/data/labels/
	cd build/bundled && dvc repro bundle bundle_fast
	cp build/bundled/build/habit/bundles/fast/* src/cloudhabit/models/bundled/habit-fast/
	cp build/bundled/build/habit/bundles/network/* src/cloudhabit/models/bundled/habit-vgg16/

# The same for the network that helps to outline particles, which learns from simulation alone.
bundled-outline: $(INSTALLED)
	.venv/bin/python -m cloudhabit.particles.probes.cpi.outline_training src/cloudhabit/models/bundled/outline

# The same for the sky models, from SKIES, the folder of collections that docs/sky.md describes.
bundled-sky: $(INSTALLED)
	test -d build/sky || .venv/bin/cloudhabit init build/sky --instrument sky --data '$(SKIES)'
	cd build/sky && dvc repro evaluate bundle
	for task in genus cover type; do \
		cp build/sky/build/$$task/bundles/network/card.json build/sky/build/$$task/bundles/network/model.onnx \
			src/cloudhabit/models/bundled/sky-$$task/; \
	done

# Fetches Microsoft's browser runtime, which the sky page is served with.
web-runtime:
	mkdir -p build/web && cd build/web && npm pack --silent onnxruntime-web@1.31.1 && tar -xzf *.tgz
	cp build/web/package/dist/ort.wasm.bundle.min.mjs $(WEB_RUNTIME)/
	gzip -9nc build/web/package/dist/ort-wasm-simd-threaded.wasm > $(WEB_RUNTIME)/runtime.wasm.gz

# Fetches Swagger UI, which /docs is served with.
swagger-ui:
	rm -rf build/swagger && mkdir -p build/swagger $(SWAGGER_UI)
	cd build/swagger && npm pack --silent swagger-ui-dist@5.36.0 && tar -xzf *.tgz
	cd build/swagger/package && cp LICENSE NOTICE swagger-ui.css swagger-ui-bundle.js swagger-ui-bundle.js.LICENSE.txt \
		'$(CURDIR)/$(SWAGGER_UI)/'

$(INSTALLED): pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	touch $@

# Records the versions now in .venv. CUDA's libraries differ by platform, so torch picks them.
pins:
	.venv/bin/python -m pip list --format freeze --exclude cloudhabit --exclude pip --exclude setuptools \
		| grep -v -i -E '^(nvidia|cuda|triton)' > constraints.txt
