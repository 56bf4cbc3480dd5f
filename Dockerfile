# Any base that has python3 (3.11 or later) with venv will do. A release adds the digest that it was built on.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_NO_DEPS=1 PIP_ONLY_BINARY=:all:
COPY requirements/hashed /source/requirements
RUN python3 -m venv /opt/build \
    && /opt/build/bin/pip install --require-hashes --requirement /source/requirements/build.txt \
    && python3 -m venv /opt/flagdiff \
    && /opt/flagdiff/bin/pip install --require-hashes --requirement /source/requirements/run.txt
COPY pyproject.toml README.md /source/
COPY src /source/src
RUN /opt/build/bin/pip wheel --no-build-isolation --wheel-dir /wheels /source \
    && /opt/flagdiff/bin/pip install /wheels/*.whl \
    && /opt/flagdiff/bin/pip uninstall --yes pip setuptools

# No USER and no WORKDIR: the runner needs root, and sets the working directory itself.
FROM ${BASE}
COPY --from=build /opt/flagdiff /opt/flagdiff
COPY entrypoint /entrypoint
ENV PATH=/opt/flagdiff/bin:${PATH} FLAGDIFF_IN_IMAGE=1
# -I, because the working directory holds a pull request's files and the workflow may have set PYTHONPATH.
ENTRYPOINT ["/opt/flagdiff/bin/python", "-I", "/entrypoint"]
