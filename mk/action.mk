# The Action's image, its workflows, and the stand-in for GitHub that its tests run against.
ACTION_BUILD ?= build/action
RECORDINGS ?= examples/bikeshare/recordings
ACTIONLINT_VERSION := 1.7.12
OPENAPI_VERSION := 24.0.0
ACTIONLINT ?= $(or $(shell command -v actionlint),$(ACTION_BUILD)/tools/bin/actionlint)
OPENAPI := $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION)/package/generated/api.github.com.json
GRAPHQL_VERSION := 16.0.0
GRAPHQL := $(ACTION_BUILD)/graphql-schema-$(GRAPHQL_VERSION)/node_modules
CONDA_CLIENT ?= $(or $(shell command -v micromamba),conda)
ACT_VERSION := 0.2.87
GITEA_VERSION := 1.25.5
RUNNER_TOOLS := $(ACTION_BUILD)/act-$(ACT_VERSION)-gitea-$(GITEA_VERSION)
WHEELS := $(ACTION_BUILD)/wheels
# A network with nothing but loopback, since act looks for a route to the internet when it starts.
ISOLATED := unshare --net $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps)
WITH_HASHES := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --generate-hashes

.PHONY: image lint-action check-fake real-runner hashes

image: .venv-dev/ready ## Build the image, and run it on RECORDINGS/off and RECORDINGS/on against the stand-in
	RECORDINGS="$(RECORDINGS)" mk/image.sh "$(ACTION_BUILD)" $(DEV)/pytest -q tests/action/check_image.py

lint-action: .venv-dev/ready $(ACTIONLINT) ## Lint the Dockerfile, .github and every workflow in the docs
	$(DEV)/hadolint Dockerfile
	ACTIONLINT="$(abspath $(ACTIONLINT))" $(DEV)/pytest -q tests/action/check_workflows.py

check-fake: .venv-dev/ready $(OPENAPI) $(GRAPHQL) ## Hold the stand-in to GitHub's descriptions of its API; needs npm
	OPENAPI="$(OPENAPI)" NODE_PATH="$(abspath $(GRAPHQL))" $(DEV)/pytest -q tests/action/check_fake.py

real-runner: .venv-dev/ready $(RUNNER_TOOLS)/ready $(WHEELS)/ready ## Run the documented workflows under act and Gitea
	RUNNER_TOOLS="$(abspath $(RUNNER_TOOLS))/bin" WHEELS="$(abspath $(WHEELS))" \
		$(ISOLATED) $(DEV)/pytest -q tests/action/check_runner.py

hashes: ## Write requirements/hashed/, which the image and the composite action install, from the pins; needs uv
	$(WITH_HASHES) requirements/run.txt -o requirements/hashed/run.txt
	$(WITH_HASHES) pyproject.toml --extra semantic -c requirements/dev.txt -o requirements/hashed/semantic.txt \
		$$(sed 's/==.*//; s/^/--no-emit-package=/' requirements/run.txt)
	echo hatchling | $(WITH_HASHES) - -o requirements/hashed/build.txt

$(RUNNER_TOOLS)/ready:
	rm -rf $(@D)
	$(CONDA_CLIENT) create --quiet --yes --prefix "$(abspath $(@D))" --override-channels --channel conda-forge \
		--no-deps act=$(ACT_VERSION) gitea=$(GITEA_VERSION)
	touch $@

$(WHEELS)/ready: requirements/hashed/run.txt | .venv-dev/ready
	$(DEV)/pip download --quiet --no-deps --require-hashes --only-binary :all: --requirement $< --dest $(@D)
	touch $@

$(ACTION_BUILD)/tools/bin/actionlint:
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(abspath $(ACTION_BUILD))/tools" --channel conda-forge \
			actionlint=$(ACTIONLINT_VERSION); \
	else \
		GOBIN="$(abspath $(@D))" go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION); \
	fi

$(GRAPHQL):
	npm install --silent --no-audit --no-fund --no-package-lock --prefix $(@D) @octokit/graphql-schema@$(GRAPHQL_VERSION)

$(OPENAPI):
	mkdir -p $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION)
	cd $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION) && archive=$$(npm pack --silent @octokit/openapi@$(OPENAPI_VERSION)) \
		&& tar -xzmf "$$archive" package/generated/$(@F) && rm "$$archive"
