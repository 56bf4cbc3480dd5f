# The Action's image, its workflows, and the stand-in for GitHub that its tests run against.
ACTION_BUILD ?= build/action
RECORDINGS ?= $(EXAMPLE)
ACTIONLINT_VERSION := 1.7.12
OPENAPI_VERSION := 24.0.0
ACTIONLINT ?= $(or $(shell command -v actionlint),$(ACTION_BUILD)/tools/bin/actionlint)
OPENAPI := $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION)/package/generated/api.github.com.json

.PHONY: image lint-action check-fake

image: .venv-dev/ready ## Build the image, and run it on RECORDINGS/off and RECORDINGS/on against the stand-in
	RECORDINGS="$(RECORDINGS)" mk/image.sh "$(ACTION_BUILD)" $(DEV)/pytest -q tests/action/check_image.py

lint-action: .venv-dev/ready $(ACTIONLINT) ## Lint the Dockerfile, .github and every workflow in the docs
	$(DEV)/hadolint Dockerfile
	ACTIONLINT="$(abspath $(ACTIONLINT))" $(DEV)/pytest -q tests/action/check_workflows.py

check-fake: .venv-dev/ready $(OPENAPI) ## Hold the stand-in's replies to GitHub's OpenAPI description; needs npm
	OPENAPI="$(OPENAPI)" $(DEV)/pytest -q tests/action/check_fake.py

$(ACTION_BUILD)/tools/bin/actionlint:
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix "$(abspath $(ACTION_BUILD))/tools" --channel conda-forge \
			actionlint=$(ACTIONLINT_VERSION); \
	else \
		GOBIN="$(abspath $(@D))" go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION); \
	fi

$(OPENAPI):
	mkdir -p $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION)
	cd $(ACTION_BUILD)/openapi-$(OPENAPI_VERSION) && archive=$$(npm pack --silent @octokit/openapi@$(OPENAPI_VERSION)) \
		&& tar -xzmf "$$archive" package/generated/$(@F) && rm "$$archive"
